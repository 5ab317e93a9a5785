package dev.verbena.cli.perf;

import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Main;
import dev.verbena.cli.serve.ServeCommand;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// A `verbena serve` in a second JVM, on loopback.
final class LocalServer implements AutoCloseable {
    private final Process process;
    private @Nullable HostPort address;

    /// The second JVM's entry. Its standard input ends when the first JVM does, however that happens.
    static final class Child {
        private Child() {}

        public static void main(String[] arguments) {
            Thread.ofPlatform().daemon().start(() -> {
                try {
                    System.in.transferTo(OutputStream.nullOutputStream());
                } catch (IOException e) {
                    Main.say("lost the first JVM: " + e.getMessage());
                }
                System.exit(0);
            });
            Main.main(arguments);
        }
    }

    LocalServer(FabricOptions options) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("verbena."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(Child.class.getName(), "serve", "--port", "0", "--quiet"));
        command.addAll(options.asArguments());
        try {
            process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        } catch (IOException e) {
            throw new Failure("cannot start a second JVM", e);
        }
    }

    /// Waits until the server is ready.
    HostPort address() {
        if (address == null) {
            String line = process.inputReader()
                    .lines()
                    .filter(text -> text.startsWith(ServeCommand.READY))
                    .findFirst()
                    .orElseThrow(() -> new Failure("the second JVM ended before it listened; see its message above"));
            address = new HostPort.Converter().convert(line.substring(ServeCommand.READY.length()));
        }
        return address;
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().completeOnTimeout(process, 10, TimeUnit.SECONDS).join().destroyForcibly();
    }
}
