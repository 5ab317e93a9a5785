package dev.verbena.cli.copy;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.cli.Conversation;
import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Json;
import dev.verbena.cli.Packet;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "copy", description = "Copies a file or a folder into the folder of a `verbena serve`.")
public final class CopyCommand implements Runnable {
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
    private double timeoutSeconds = 30;

    @Option(names = "--replace", description = "Replace files that the server already has.")
    private boolean replace;

    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Spec
    private @Nullable CommandSpec command;

    @Override
    public void run() {
        if (!(timeoutSeconds >= 0.001 && timeoutSeconds <= 1e9)) {
            throw new ParameterException(
                    requireNonNull(command).commandLine(), "the timeout must be a positive number of seconds");
        }
        Duration timeout = Duration.ofMillis(Math.round(timeoutSeconds * 1000));
        Fabric.Builder builder = Fabric.builder().connectTimeout(timeout).stallTimeout(timeout);
        try (Fabric fabric = options.open(builder, List::of)) {
            List<SourceEntry> entries = SourceEntry.list(requireNonNull(source));
            try (Conversation conversation = new Conversation(fabric, requireNonNull(server), timeout)) {
                conversation.open(Packet.COPY_SERVICE);
                copy(conversation, entries);
            }
        }
    }

    private void copy(Conversation conversation, List<SourceEntry> entries) {
        long bytes = entries.stream().mapToLong(SourceEntry::size).sum();
        long start = System.nanoTime();
        try (Progress progress = new Progress(bytes)) {
            new CopySender(conversation, progress, replace).send(entries);
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        String transport = conversation.transport(Lane.Role.MEMORY);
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
