package dev.verbena.cli.copy;

import static java.util.Objects.requireNonNull;

import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Json;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "copy", description = "Copies a file or a folder into the folder of a `verbena serve`.")
public final class CopyCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "SOURCE", description = "A file or a folder.")
    private @Nullable Path source;

    @Parameters(
            index = "1",
            paramLabel = "HOST:PORT",
            converter = HostPort.Converter.class,
            description = "The server.")
    private @Nullable HostPort server;

    @Mixin
    private FabricOptions options = new FabricOptions();

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "Give up after this long without progress (default: 30).")
    private @Nullable Double timeoutSeconds;

    @Option(names = "--replace", description = "Replace files that the server already has.")
    private boolean replace;

    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Spec
    private @Nullable CommandSpec command;

    @Override
    public Integer call() throws InterruptedException {
        double seconds = Objects.requireNonNullElse(timeoutSeconds, 30.0);
        if (!(seconds >= 0.001 && seconds <= 1e9)) {
            throw new ParameterException(
                    requireNonNull(command).commandLine(), "the timeout must be a positive number of seconds");
        }
        Duration timeout = Duration.ofMillis(Math.round(seconds * 1000));
        Fabric.Builder builder = timeoutSeconds == null
                ? FabricOptions.unlessSet(Fabric.builder(), "connect.timeout", "30 s")
                : Fabric.builder().connectTimeout(timeout).stallTimeout(timeout);
        try (Fabric fabric = options.open(builder, List::of)) {
            List<SourceEntry> entries = SourceEntry.list(requireNonNull(source));
            // The server confirms every request, so closing has nothing to add, and is left to the fabric.
            Connection connection = fabric.connect(requireNonNull(server).resolve());
            copy(new CopySender(fabric, connection, server, timeout), connection, entries);
        }
        return 0;
    }

    private void copy(CopySender sender, Connection connection, List<SourceEntry> entries) throws InterruptedException {
        long bytes = entries.stream().mapToLong(SourceEntry::size).sum();
        long start = System.nanoTime();
        try (Progress progress = new Progress(bytes)) {
            sender.send(entries, replace, progress);
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        String transport = connection.lanes().getLast().transport();
        long files = entries.stream().filter(entry -> !entry.folder()).count();
        if (json) {
            Json.print(out -> out.writeStringProperty("transport", transport)
                    .writeNumberProperty("bytes", bytes)
                    .writeNumberProperty("seconds", seconds));
        } else {
            System.out.printf(
                    Locale.ROOT,
                    "copied %,d %s, %,d bytes, over %s in %.2f s (%,.0f MB/s)%n",
                    files,
                    files == 1 ? "file" : "files",
                    bytes,
                    transport,
                    seconds,
                    bytes / seconds / 1e6);
        }
    }
}
