package dev.verbena.cli.perf;

import dev.verbena.Region;
import dev.verbena.cli.Load;
import dev.verbena.cli.Op;
import dev.verbena.cli.Seconds;
import dev.verbena.cli.Sizes;
import dev.verbena.cli.serve.PerfService;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/// The options that say what `perf` measures.
final class Workload {
    private static final List<Long> DEFAULT_SIZES = List.of(8L, 64L << 10, 1L << 20);
    private static final long LARGEST_SWEPT = 8 << 20;
    private static final int MOST_THREADS = 64;

    /// Every release takes this much in one message. Larger ones are measured only when they are asked for.
    private static final long SURE_MESSAGE_SIZE = 64 << 10;

    @Option(
            names = "--op",
            paramLabel = "OP",
            split = ",",
            description = "send, write and read (the default), fetch-add or compare-swap.")
    private List<Op> ops = new ArrayList<>();

    @Option(
            names = "--size",
            paramLabel = "N",
            split = ",",
            converter = Sizes.class,
            description = "Sizes, such as 8,64k,1M (the default). An atomic always has 8 bytes.")
    private List<Long> sizes = new ArrayList<>();

    @Option(
            names = "--sweep",
            description = "Double the size from 2 bytes to 8M, or from the least --size to the greatest.")
    private boolean sweep;

    @Option(
            names = "--depth",
            paramLabel = "N",
            description = "Operations in flight on each connection (default: 64, or fewer if they are large).")
    private @Nullable Integer depth;

    @Option(
            names = "--connections",
            paramLabel = "N",
            description = "Connections in all (default: one for each thread).")
    private @Nullable Integer connections;

    @Option(names = "--threads", paramLabel = "N", description = "Threads at each end (default: 1).")
    int threads = 1;

    @Option(names = "--bidirectional", description = "Have the server do the same at once, and add both rates.")
    private boolean bidirectional;

    @Option(
            names = "--iterations",
            paramLabel = "N",
            description = "Operations in each measurement, on each connection (default: as time allows).")
    private @Nullable Long iterations;

    @Option(
            names = "--duration",
            paramLabel = "SECONDS",
            converter = Seconds.class,
            description = "The time for each measurement, of latency and then of bandwidth.")
    private @Nullable Duration duration;

    @Option(
            names = "--memory",
            paramLabel = "host|gpu",
            description = "Where both ends' regions are (default: host). Each end uses its first GPU.")
    Region.Kind memory = Region.Kind.HOST;

    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec command;

    int connections() {
        return connections != null ? connections : threads;
    }

    /// Returns null if the user has left the length of a measurement to us.
    Case.@Nullable Limit limit() {
        return iterations == null && duration == null
                ? null
                : new Case.Limit(
                        iterations != null ? iterations : Long.MAX_VALUE,
                        duration != null ? duration.toNanos() : Long.MAX_VALUE);
    }

    List<Case> cases() {
        require(iterations == null || iterations > 0, "--iterations must be positive");
        require(depth == null || (depth > 0 && depth <= Load.DEEPEST), "--depth must be from 1 to " + Load.DEEPEST);
        require(threads > 0 && threads <= MOST_THREADS, "--threads must be from 1 to " + MOST_THREADS);
        int forEachThread = Math.ceilDiv(connections(), threads);
        require(
                connections() >= threads && forEachThread <= PerfService.MOST_CONNECTIONS,
                "--connections must give each thread from 1 to " + PerfService.MOST_CONNECTIONS);
        boolean onGpu = memory == Region.Kind.GPU;
        List<Op> transfers = List.of(Op.WRITE, Op.READ);
        require(
                !onGpu || transfers.containsAll(ops),
                "a message is never in a GPU's memory, nor an atomic, so --memory gpu takes --op write or read");
        long largest = PerfService.LARGEST_SIZE / forEachThread;
        require(
                sizes.stream().allMatch(size -> size <= largest),
                "--size can be at most " + Sizes.show(largest)
                        + (forEachThread > 1 ? " with so many connections" : ""));
        boolean largeMessages = !ops.isEmpty() && (sweep || !sizes.isEmpty());
        List<Case> cases = new ArrayList<>();
        for (Op op : !ops.isEmpty() ? ops : onGpu ? transfers : List.of(Op.SEND, Op.WRITE, Op.READ)) {
            for (long size : op.isAtomic() ? List.of((long) Long.BYTES) : sizes()) {
                if (size <= (op != Op.SEND || largeMessages ? largest : SURE_MESSAGE_SIZE)) {
                    cases.add(new Case(op, size, depth != null ? depth : Case.defaultDepth(size), bidirectional));
                }
            }
        }
        return cases;
    }

    private List<Long> sizes() {
        if (!sweep) {
            return sizes.isEmpty() ? DEFAULT_SIZES : sizes;
        }
        long greatest = sizes.isEmpty() ? LARGEST_SWEPT : Collections.max(sizes);
        return Stream.iterate(
                        sizes.size() < 2 ? Math.min(2, greatest) : Collections.min(sizes),
                        size -> size <= greatest,
                        size -> 2 * size)
                .toList();
    }

    private void require(boolean condition, String message) {
        if (!condition) {
            throw new ParameterException(Objects.requireNonNull(command).commandLine(), message);
        }
    }
}
