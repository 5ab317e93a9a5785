package dev.verbena.cli.perf;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.TransportException;
import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Main;
import dev.verbena.cli.Sizes;
import dev.verbena.cli.perf.PerfRow.Op;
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
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "perf",
        description = {
            "Measures latency and bandwidth, and checks the bytes.",
            "With no address it starts a second JVM on loopback, and tries every usable transport."
        })
public final class PerfCommand implements Callable<Integer> {
    private static final List<Long> DEFAULT_SIZES = List.of(8L, 64L << 10, 1L << 20);
    private static final int ROUNDS = 4;

    /// How long all the transports together spend warming up, and then how long measuring.
    private static final long PASS_NANOS = TimeUnit.SECONDS.toNanos(8);

    private static final long LONGEST_CASE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long LEAST_WARM_UP_NANOS = TimeUnit.SECONDS.toNanos(3);

    /// An endpoint makes each of its 256 operation slots at the slot's first use, and a round has two halves.
    private static final PerfClient.Limit FILLING_THE_QUEUE = new PerfClient.Limit(128, Long.MAX_VALUE);

    /// Every release takes this much in one message. Larger ones are measured only when both options ask for them.
    private static final long SURE_MESSAGE_SIZE = 64 << 10;

    @Parameters(
            arity = "0..1",
            paramLabel = "HOST:PORT",
            converter = HostPort.Converter.class,
            description = "A `verbena serve`.")
    private @Nullable HostPort server;

    @Mixin
    private FabricOptions options = new FabricOptions();

    @Option(
            names = "--op",
            paramLabel = "send|write|read",
            split = ",",
            hideParamSyntax = true,
            description = "The operation (default: all three).")
    private List<Op> ops = new ArrayList<>();

    @Option(
            names = "--size",
            paramLabel = "N",
            split = ",",
            converter = Sizes.class,
            description = "Sizes, such as 8,64k,1M (the default).")
    private List<Long> sizes = new ArrayList<>();

    @Option(
            names = "--iterations",
            paramLabel = "N",
            description = "Operations in each measurement (default: as time allows).")
    private @Nullable Long iterations;

    @Option(
            names = "--memory",
            paramLabel = "host|gpu",
            description = "Where both ends' regions are (default: host). Each end uses its first GPU.")
    private Region.Kind memory = Region.Kind.HOST;

    @Option(names = "--json", description = "Print one JSON object a line.")
    private boolean json;

    @Spec
    private @Nullable CommandSpec command;

    private boolean headed;
    private @Nullable CudaDevice gpu;

    private record Case(Op op, long size) {}

    @Override
    public Integer call() {
        List<Case> cases = cases();
        // It is opened before any connection, so that those prefer the adapter nearest to it.
        try (CudaDevice opened = memory == Region.Kind.GPU ? Cuda.open(0) : null) {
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

    /// Small operations run the same code most often, so most of the time goes to them.
    private void warmUp(Fabric fabric, HostPort address, List<Case> cases, long nanos) {
        try (PerfClient client = new PerfClient(fabric, address, gpu)) {
            client.open();
            for (Case next : cases) {
                client.measure(next.op(), next.size(), timed(nanos / cases.size() / 4));
                client.measure(next.op(), Long.BYTES, timed(nanos / cases.size() * 3 / 4));
            }
        }
    }

    private void measure(Fabric fabric, HostPort address, List<Case> cases, long nanos) {
        PerfClient.Limit limit = iterations != null
                ? new PerfClient.Limit(iterations, Long.MAX_VALUE)
                : timed(Math.min(nanos / cases.size(), LONGEST_CASE_NANOS) / ROUNDS);
        try (PerfClient client = new PerfClient(fabric, address, gpu)) {
            client.open();
            cases.stream()
                    .map(Case::op)
                    .filter(op -> op != Op.SEND)
                    .findFirst()
                    .ifPresent(op -> client.measure(op, Long.BYTES, FILLING_THE_QUEUE));
            // A case's rounds are spread out, so that a spell of compiling spoils only one of them.
            Map<Case, PerfRow> best = new LinkedHashMap<>();
            for (int round = 0; round < (iterations != null ? 1 : ROUNDS); round++) {
                cases.forEach(
                        next -> best.merge(next, client.measure(next.op(), next.size(), limit), PerfRow::withBestOf));
            }
            best.values().forEach(this::print);
        }
    }

    /// A round is half latency and half bandwidth.
    private static PerfClient.Limit timed(long roundNanos) {
        return new PerfClient.Limit(Long.MAX_VALUE, roundNanos / 2);
    }

    private List<Case> cases() {
        if (iterations != null && iterations < 1) {
            throw wrongUsage("--iterations must be positive");
        }
        boolean onGpu = memory == Region.Kind.GPU;
        if (onGpu && ops.contains(Op.SEND)) {
            throw wrongUsage("a message is never in a GPU's memory, so --memory gpu takes --op write or read");
        }
        List<Case> cases = new ArrayList<>();
        for (Op op : !ops.isEmpty() ? ops : onGpu ? List.of(Op.WRITE, Op.READ) : List.of(Op.values())) {
            for (long size : sizes.isEmpty() ? DEFAULT_SIZES : sizes) {
                if (size > PerfService.LARGEST_SIZE) {
                    throw wrongUsage("--size can be at most " + Sizes.show(PerfService.LARGEST_SIZE));
                }
                if (op != Op.SEND || size <= SURE_MESSAGE_SIZE || (!ops.isEmpty() && !sizes.isEmpty())) {
                    cases.add(new Case(op, size));
                }
            }
        }
        return cases;
    }

    private void print(PerfRow row) {
        if (json) {
            row.printJson();
            return;
        }
        if (!headed) {
            System.out.println(PerfRow.HEADING);
            headed = true;
        }
        System.out.println(row.toText());
    }

    private ParameterException wrongUsage(String message) {
        return new ParameterException(requireNonNull(command).commandLine(), message);
    }
}
