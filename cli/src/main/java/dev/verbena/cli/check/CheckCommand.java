package dev.verbena.cli.check;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Json;
import dev.verbena.cli.Main;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "check",
        description = {
            "Tries every pair of RDMA ports between this host and a server, and says why any does not work.",
            "Exits 1 if none works."
        })
public final class CheckCommand implements Callable<Integer> {
    @Parameters(paramLabel = "HOST:PORT", converter = HostPort.Converter.class, description = "A `verbena serve`.")
    private @Nullable HostPort server;

    @Mixin
    private FabricOptions options = new FabricOptions();

    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    private final List<PathResult> results = new ArrayList<>();

    @Override
    public Integer call() {
        List<String> transports = options.transports(CheckCommand::defaults);
        List<String> all = Stream.concat(transports.stream(), Stream.of(TransportCheck.FALLBACK))
                .distinct()
                .toList();
        try (Fabric fabric = options.openOn(all)) {
            transports.forEach(name -> new TransportCheck(fabric, requireNonNull(server), name).run(this::add));
        }
        boolean works = results.stream().anyMatch(result -> result.works() && PathResult.isRdma(result.transport()));
        if (json) {
            Json.print(out -> {
                out.writeBooleanProperty("works", works).writeArrayPropertyStart("paths");
                results.forEach(result -> result.write(out));
                out.writeEndArray();
            });
        }
        if (!works) {
            Main.say("no RDMA path to " + server + " works");
        }
        return works ? 0 : 1;
    }

    /// Returns the transports to check by default. `verbs` is always among them, so that a host with no adapter is told
    /// why it fails. `gga` is left out, because it cannot connect two hosts.
    private static List<String> defaults() {
        Stream<String> others =
                FabricOptions.everyUsable().stream().filter(name -> PathResult.isRdma(name) && !name.equals("gga"));
        return Stream.of(Stream.of(TransportCheck.FALLBACK, "verbs"), others)
                .flatMap(names -> names)
                .distinct()
                .toList();
    }

    private void add(PathResult result) {
        results.add(result);
        if (!json) {
            System.out.println(result.toText());
        }
    }
}
