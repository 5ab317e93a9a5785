package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.bench.harness.Program;
import dev.verbena.bench.harness.Round;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.harness.Row.Figure;
import dev.verbena.bench.harness.RunningProgram;
import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.Programs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/// The blocking API beside sockets, gRPC, and the handlers beneath it.
public final class BlockingSuite {
    private static final String NAME = "blocking";
    private static final Program SHM = Programs.blocking("shm", 0);
    private static final int IDLE = 10_000;
    private static final int WARM_ROUNDS = 3;
    private static final int ROUNDS = 3;

    private BlockingSuite() {}

    public static List<Row> rows() {
        Workload pingPong = new Workload(NAME, Mode.PINGPONG, 64);
        Program handlers =
                new Program("handlers", "Handlers", Programs.verbena("shm").launcher());
        Program write = new Program(
                "write",
                "A write",
                (workload, options) -> SHM.launcher().launch(new Workload(NAME, Mode.WRITE, workload.size()), options));
        return List.of(
                new Row.Paired(pingPong, SHM, Programs.plain("socket", "A blocking Socket")),
                new Row.Paired(pingPong, SHM, handlers),
                new Row.Paired(new Workload(NAME, Mode.STREAM, 16 << 20), SHM, write),
                new Row.Single(NAME + "/callers", BlockingSuite::callers),
                new Row.Single(NAME + "/idle", BlockingSuite::idle));
    }

    /// Every thread must make several calls in a round, so these rounds are far longer than the usual ones.
    private static List<Figure> callers(Options options) {
        Workload workload = new Workload(NAME, Mode.BUSY, 64);
        List<Double> rates = new ArrayList<>();
        List<Double> ratios = new ArrayList<>();
        for (int launch = 0; launch < options.launches(); launch++) {
            try (RunningProgram ours = SHM.launcher().launch(workload, options);
                    RunningProgram grpc =
                            Programs.netty("grpc", "epoll").launcher().launch(workload, options)) {
                for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
                    double rate = rate(ours.run(30L * Programs.CALLERS));
                    double ratio = rate / rate(grpc.run(4L * Programs.CALLERS));
                    if (round >= 0) {
                        rates.add(rate);
                        ratios.add(ratio);
                    }
                }
            }
        }
        return List.of(
                new Figure("10,000 virtual threads on one connection, k calls/s", median(rates)),
                new Figure("The same, over gRPC on epoll", median(ratios)));
    }

    private static List<Figure> idle(Options options) throws IOException {
        Workload sleep = new Workload(NAME, Mode.SLEEP, 8);
        try (ProcessPair pair =
                (ProcessPair) Programs.blocking("shm", IDLE).launcher().launch(sleep, options)) {
            // This round ends when the compilers have finished with the handshakes.
            pair.run(TimeUnit.SECONDS.toNanos(3));
            return List.of(
                    new Figure("10,000 idle connections, % of a core", FootprintSuite.percentOfCoreAsleep(pair)),
                    new Figure(
                            "All threads of that JVM", (double) FootprintSuite.status(pair.clientPid(), "Threads:")));
        }
    }

    private static double rate(Round round) {
        return 1e6 * (double) round.operations() / (double) round.nanos();
    }

    private static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }
}
