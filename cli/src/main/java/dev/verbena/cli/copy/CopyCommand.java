package dev.verbena.cli.copy;

import static java.util.Objects.requireNonNull;

import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Json;
import dev.verbena.cli.Seconds;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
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
import picocli.CommandLine.TypeConversionException;

@Command(
        name = "copy",
        description = "Copies files and folders into the folder of a `verbena serve`, resuming an interrupted copy.")
public final class CopyCommand implements Callable<Integer> {
    @Parameters(
            arity = "2..*",
            paramLabel = "SOURCE... HOST:PORT",
            hideParamSyntax = true,
            description = "Files or folders, and then the server.")
    private List<String> operands = new ArrayList<>();

    @Option(
            names = {"-a", "--archive"},
            description = "Keep symbolic links, times, modes and holes, and skip files that the server has whole.")
    private boolean archive;

    @Mixin
    private FabricOptions options = new FabricOptions();

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            converter = Seconds.class,
            description = "Give up after this long without progress (default: 30).")
    private @Nullable Duration timeout;

    @Option(names = "--replace", description = "Replace files that the server already has.")
    private boolean replace;

    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Spec
    private @Nullable CommandSpec command;

    @Override
    public Integer call() throws InterruptedException {
        Duration patience = Objects.requireNonNullElse(timeout, Duration.ofSeconds(30));
        Fabric.Builder builder = timeout == null
                ? FabricOptions.unlessSet(Fabric.builder(), "connect.timeout", "30 s")
                : Fabric.builder().connectTimeout(timeout).stallTimeout(timeout);
        HostPort server = server();
        Sources sources = new Sources(
                operands.subList(0, operands.size() - 1).stream()
                        .map(CopyCommand::pathOf)
                        .toList(),
                archive);
        try (Fabric fabric = options.open(builder, List::of)) {
            long bytes = sources.check();
            // The server confirms every request, so closing has nothing to add, and is left to the fabric.
            Connection connection = fabric.connect(server.resolve());
            long start = System.nanoTime();
            CopySender sender;
            try (Progress progress = new Progress(bytes)) {
                sender = new CopySender(
                        new RequestRing(fabric, connection, server, patience), archive, replace, progress);
                sender.send(sources);
            }
            print(sender, connection.lanes().getLast().transport(), (System.nanoTime() - start) / 1e9);
        }
        return 0;
    }

    private HostPort server() {
        try {
            return new HostPort.Converter().convert(operands.getLast());
        } catch (TypeConversionException e) {
            throw new ParameterException(requireNonNull(command).commandLine(), e.getMessage());
        }
    }

    private static Path pathOf(String operand) {
        try {
            return Path.of(operand);
        } catch (InvalidPathException e) {
            throw new Failure("the name " + operand + " is not valid in this locale; set LC_ALL=C.UTF-8");
        }
    }

    private void print(CopySender done, String transport, double seconds) {
        if (json) {
            Json.print(out -> out.writeStringProperty("transport", transport)
                    .writeNumberProperty("bytes", done.bytes())
                    .writeNumberProperty("bytes_sent", done.bytesSent())
                    .writeNumberProperty("seconds", seconds));
            return;
        }
        System.out.printf(
                Locale.ROOT,
                "copied %,d %s, %,d bytes, over %s in %.2f s (%,.0f MB/s)%s%n",
                done.files(),
                done.files() == 1 ? "file" : "files",
                done.bytes(),
                transport,
                seconds,
                done.bytesSent() / seconds / 1e6,
                done.bytesSent() == done.bytes()
                        ? ""
                        : String.format(Locale.ROOT, "; sent only %,d bytes", done.bytesSent()));
    }
}
