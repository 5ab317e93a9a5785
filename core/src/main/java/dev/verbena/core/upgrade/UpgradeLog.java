package dev.verbena.core.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.verbena.core.diagnostics.Failures;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.function.Supplier;

/// Writes lines to the process's standard error.
///
/// A logger would start the application's logging before the application has set it up, and may itself write to a
/// socket.
public final class UpgradeLog {
    private static final PrintStream OUT = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);

    private UpgradeLog() {}

    public static void warn(String line) {
        OUT.print("verbena: " + line.replaceAll("[\\p{Cc}\\p{Cf}]", "?") + "\n");
    }

    /// Writes a line only if the operator has asked for them.
    public static void note(Supplier<String> line) {
        if (UpgradeSettings.current().log()) {
            warn(line.get());
        }
    }

    public static String reason(Throwable thrown) {
        return Failures.reason(thrown);
    }
}
