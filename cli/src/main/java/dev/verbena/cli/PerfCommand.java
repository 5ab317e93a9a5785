package dev.verbena.cli;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.TransportException;
import dev.verbena.cli.PerfRow.Op;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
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
final class PerfCommand implements Callable<Integer> {
    private static final List<Long> DEFAULT_SIZES = List.of(8L, 64L << 10, 1L << 20);
    private static final long WHOLE_RUN_NANOS = TimeUnit.SECONDS.toNanos(16);
    private static final long LONGEST_PHASE_NANOS = TimeUnit.MILLISECONDS.toNanos(400);
    private static final long WARM_UP_OPERATIONS = 50_000;

    /// Every transport carries at least this much in one message.
    private static final long SURE_MESSAGE_SIZE = 64 << 10;

    @Parameters(
            arity = "0..1",
            paramLabel = "HOST:PORT",
            converter = HostPort.Converter.class,
            description = "A `verbena serve`.")
    private @Nullable HostPort server;

    @Mixin
    private TransportOption transports = new TransportOption();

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

    @Option(names = "--json", description = "Print one JSON object a line.")
    private boolean json;

    @Spec
    private @Nullable CommandSpec command;

    private boolean headed;

    private record Case(Op op, long size) {}

    @Override
    public Integer call() {
        List<Case> cases = cases();
        if (server == null && transports.names().isEmpty()) {
            return measureEveryTransport(cases);
        }
        try (Fabric fabric = transports.open(Fabric.builder(), List::of);
                LocalServer local = server == null ? new LocalServer(transports.names()) : null) {
            measure(fabric, server != null ? server : requireNonNull(local).address(), cases, WHOLE_RUN_NANOS);
        }
        return 0;
    }

    /// One transport's failure does not hide the others' figures.
    private int measureEveryTransport(List<Case> cases) {
        int status = 0;
        try (LocalServer local = new LocalServer(List.of())) {
            List<String> names = TransportOption.everyUsable();
            for (String name : names) {
                try (Fabric fabric = Fabric.builder().transports(name).open()) {
                    measure(fabric, local.address(), cases, WHOLE_RUN_NANOS / names.size());
                } catch (Failure | TransportException e) {
                    Main.say(name + ": " + e.getMessage());
                    status = 1;
                }
            }
        }
        return status;
    }

    /// A case has four phases: latency and bandwidth, to warm up and then to measure.
    private void measure(Fabric fabric, HostPort address, List<Case> cases, long nanos) {
        long phase = Math.min(nanos / cases.size() / 4, LONGEST_PHASE_NANOS);
        var warmUp = new PerfClient.Limit(WARM_UP_OPERATIONS, phase);
        var limit = iterations == null
                ? new PerfClient.Limit(Long.MAX_VALUE, phase)
                : new PerfClient.Limit(iterations, Long.MAX_VALUE);
        try (PerfClient client = new PerfClient(fabric, address)) {
            client.open(Packet.PERF_SERVICE);
            cases.forEach(next -> print(client.measure(next.op(), next.size(), warmUp, limit)));
        }
    }

    private List<Case> cases() {
        if (iterations != null && iterations < 1) {
            throw wrongUsage("--iterations must be positive");
        }
        List<Case> cases = new ArrayList<>();
        for (Op op : ops.isEmpty() ? List.of(Op.values()) : ops) {
            for (long size : sizes.isEmpty() ? DEFAULT_SIZES : sizes) {
                if (size > PerfService.LARGEST_SIZE) {
                    throw wrongUsage("--size can be at most " + Sizes.show(PerfService.LARGEST_SIZE));
                }
                if (op != Op.SEND || size <= SURE_MESSAGE_SIZE) {
                    cases.add(new Case(op, size));
                } else if (!ops.isEmpty() && !sizes.isEmpty()) {
                    throw wrongUsage("--op send takes sizes up to " + Sizes.show(SURE_MESSAGE_SIZE)
                            + ", so use write or read for " + Sizes.show(size));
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
