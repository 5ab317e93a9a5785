package dev.verbena.cli.perf;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.TransportException;
import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Main;
import dev.verbena.cli.Op;
import dev.verbena.cli.serve.PerfService;
import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaDevice;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "perf",
        description = {
            "Measures latency and bandwidth, and checks the bytes.",
            "With no address it starts a second JVM on loopback, and tries every usable transport."
        })
public final class PerfCommand implements Callable<Integer> {
    private static final int ROUNDS = 4;

    /// How long all the transports together spend warming up, and then how long measuring.
    private static final long PASS_NANOS = TimeUnit.SECONDS.toNanos(8);

    private static final long LONGEST_CASE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long LEAST_WARM_UP_NANOS = TimeUnit.SECONDS.toNanos(3);

    /// An endpoint makes each of its 256 operation slots at the slot's first use, and a round has two halves.
    private static final Case.Limit FILLING_THE_QUEUE = new Case.Limit(128, Long.MAX_VALUE);

    @Parameters(
            arity = "0..1",
            paramLabel = "HOST:PORT",
            converter = HostPort.Converter.class,
            description = "A `verbena serve`.")
    private @Nullable HostPort server;

    @Mixin
    private FabricOptions options = new FabricOptions();

    @Mixin
    private Workload workload = new Workload();

    @Option(names = "--json", description = "Print one JSON object a line.")
    private boolean json;

    private boolean headed;
    private @Nullable CudaDevice gpu;

    @Override
    public Integer call() {
        List<Case> cases = workload.cases();
        // It is opened before any connection, so that those prefer the adapter nearest to it.
        try (CudaDevice opened = workload.memory == Region.Kind.GPU ? Cuda.open(0) : null) {
            gpu = opened;
            return measureAll(cases);
        }
    }

    private int measureAll(List<Case> cases) {
        if (server == null && !options.namesTransports()) {
            return measureEveryTransport(cases);
        }
        try (Fabric fabric = options.open(PerfService.builder(), List::of);
                LocalServer local = server == null ? new LocalServer(options) : null) {
            HostPort address = server != null ? server : requireNonNull(local).address();
            warmUp(fabric, address, cases, LEAST_WARM_UP_NANOS);
            measure(fabric, address, cases, PASS_NANOS);
        }
        return 0;
    }

    /// All warm up before any is measured, because each new one makes the JIT compile the shared code again.
    private int measureEveryTransport(List<Case> cases) {
        try (LocalServer local = new LocalServer(options)) {
            List<String> names = FabricOptions.everyUsable();
            long share = PASS_NANOS / names.size();
            List<String> warm = onEach(
                    names, fabric -> warmUp(fabric, local.address(), cases, Math.min(share, LEAST_WARM_UP_NANOS)));
            return onEach(warm, fabric -> measure(fabric, local.address(), cases, share))
                            .equals(names)
                    ? 0
                    : 1;
        }
    }

    /// Returns the transports that worked. One's failure does not hide the others' figures.
    private List<String> onEach(List<String> names, Consumer<Fabric> pass) {
        List<String> worked = new ArrayList<>();
        for (String name : names) {
            try (Fabric fabric = options.open(PerfService.builder(), () -> List.of(name))) {
                pass.accept(fabric);
                worked.add(name);
            } catch (Failure | TransportException e) {
                Main.say(name + ": " + e.getMessage());
            }
        }
        return worked;
    }

    private void warmUp(Fabric fabric, HostPort address, List<Case> cases, long nanos) {
        try (PerfClient client = new PerfClient()) {
            client.connect(fabric, address, gpu, workload.threads, workload.connections());
            for (Case next : cases) {
                client.measure(next, timed(nanos / cases.size() / 4));
                client.measure(next.small(), timed(nanos / cases.size() * 3 / 4));
            }
        }
    }

    private void measure(Fabric fabric, HostPort address, List<Case> cases, long nanos) {
        Case.Limit given = workload.limit();
        try (PerfClient client = new PerfClient()) {
            client.connect(fabric, address, gpu, workload.threads, workload.connections());
            cases.stream()
                    .filter(next -> next.op() != Op.SEND)
                    .findFirst()
                    .ifPresent(next -> client.measure(next.small(), FILLING_THE_QUEUE));
            if (given != null) {
                cases.forEach(next -> print(client.measure(next, given)));
                return;
            }
            // A case's rounds are spread out, so that a spell of compiling spoils only one of them.
            Case.Limit limit = timed(Math.min(nanos / cases.size(), LONGEST_CASE_NANOS) / ROUNDS);
            Map<Case, PerfRow> best = new LinkedHashMap<>();
            for (int round = 0; round < ROUNDS; round++) {
                cases.forEach(next -> best.merge(next, client.measure(next, limit), PerfRow::withBestOf));
            }
            best.values().forEach(this::print);
        }
    }

    /// A round is half latency and half bandwidth.
    private static Case.Limit timed(long roundNanos) {
        return new Case.Limit(Long.MAX_VALUE, roundNanos / 2);
    }

    private void print(PerfRow row) {
        if (json) {
            row.printJson(workload.connections(), workload.threads);
            return;
        }
        if (!headed) {
            System.out.println(PerfRow.HEADING);
            headed = true;
        }
        System.out.println(row.toText());
    }
}
