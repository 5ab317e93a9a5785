package dev.verbena.core.diagnostics;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// The file through which `verbena stat` reads a JVM's totals. docs/wire-format.md describes it.
///
/// It is deleted as it is opened, so a crash leaves nothing. The reader finds it in `/proc/PID/fd`, which the
/// kernel opens only to the same user.
final class StatFile {
    private static final int VERSION = 1;

    private final FileChannel channel;

    private StatFile(FileChannel channel) {
        this.channel = channel;
    }

    /// Returns null if there can be no such file here.
    static @Nullable StatFile open() {
        try {
            String name = "verbena-stat-"
                    + Long.toHexString(ThreadLocalRandom.current().nextLong());
            return new StatFile(FileChannel.open(
                    Path.of(System.getProperty("java.io.tmpdir"), name),
                    Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))));
        } catch (IOException | UnsupportedOperationException e) {
            Failures.LOG.log(System.Logger.Level.DEBUG, "`verbena stat` cannot watch this JVM", e);
            return null;
        }
    }

    /// Writes the numbers if a reader has asked, which it does by leaving one byte in the file.
    void answer(Supplier<Map<String, Long>> numbers) {
        try {
            if (channel.size() == 1) {
                Properties lines = new Properties();
                numbers.get().forEach((name, value) -> lines.setProperty(name, value.toString()));
                ByteArrayOutputStream text = new ByteArrayOutputStream();
                lines.store(text, null);
                text.writeBytes(("version=" + VERSION + "\n#end\n").getBytes(US_ASCII));
                channel.write(ByteBuffer.wrap(text.toByteArray()), 0);
            }
        } catch (IOException e) {
            Failures.LOG.log(System.Logger.Level.DEBUG, "`verbena stat` got no answer", e);
        }
    }

    void close() {
        try {
            channel.close();
        } catch (IOException e) {
            Failures.LOG.log(System.Logger.Level.DEBUG, "closing the file for `verbena stat` failed", e);
        }
    }
}
