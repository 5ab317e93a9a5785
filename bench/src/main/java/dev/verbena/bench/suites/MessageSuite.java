package dev.verbena.bench.suites;

import static dev.verbena.bench.peers.Programs.AERON;
import static dev.verbena.bench.peers.Programs.JUCX;
import static dev.verbena.bench.peers.Programs.LIBFABRIC;
import static dev.verbena.bench.peers.Programs.MEMCPY;
import static dev.verbena.bench.peers.Programs.NIO;
import static dev.verbena.bench.peers.Programs.SHM;
import static dev.verbena.bench.peers.Programs.SHM_CROWDED;
import static dev.verbena.bench.peers.Programs.TCP;
import static dev.verbena.bench.peers.Programs.TCP_CROWDED;
import static dev.verbena.bench.peers.Programs.UCX;
import static dev.verbena.bench.peers.Programs.UNIX;

import dev.verbena.bench.harness.Plot;
import dev.verbena.bench.harness.Results;
import dev.verbena.bench.harness.Results.Target;
import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.Programs;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/// Races the built-in transports against every other way between two processes, and prints and plots the results.
///
/// Arguments: an optional pattern that picks races by their title, and then nothing is plotted.
public final class MessageSuite {
    private static final OfiSuite.Effort EFFORT =
            new OfiSuite.Effort(Integer.getInteger("launches", 1), 20, 30_000, 2_500_000_000L);

    private static final List<Target> TARGETS = List.of(
            new Target("ping-pong, 8 B", SHM, UCX, 1.1),
            new Target("ping-pong, 8 B", SHM, JUCX, 1.0 / 3),
            new Target("ping-pong, 8 B", SHM, AERON, 1),
            new Target("stream, 8 B", SHM, AERON, 1),
            new Target("read, 1 MiB", SHM, MEMCPY, 0.9),
            new Target("write, 1 MiB", SHM, MEMCPY, 0.9),
            new Target("ping-pong, 8 B", TCP, NIO, 1.1),
            new Target("write, 1 MiB", TCP, NIO, 0.9),
            new Target("read, 1 MiB", TCP, NIO, 0.9),
            new Target("ping-pong, 8 B", SHM_CROWDED, SHM, 1.2),
            new Target("ping-pong, 8 B", TCP_CROWDED, TCP, 1.2));

    private MessageSuite() {}

    public static void main(String[] arguments) throws IOException {
        Results standings = Results.of(races(), EFFORT, arguments);
        standings.printTargets(TARGETS);
        standings.printTable("Ping-pong, ns", "send", true);
        standings.printTable("Stream, MB/s", "stream", true);
        standings.printTable("Remote memory, MB/s", "read|write", true);
        if (arguments.length == 0) {
            Plot.write(
                    Lab.root().resolve("docs/latency.svg"),
                    "Half a round trip, ns (best round)",
                    standings.results(),
                    "send");
            Plot.write(
                    Lab.root().resolve("docs/bandwidth.svg"),
                    "Stream of messages, MB/s (best round)",
                    standings.results(),
                    "stream");
        }
    }

    private static List<Workload> races() {
        List<Workload> races = new ArrayList<>();
        for (int size : List.of(8, 256, 4096, 65_536)) {
            List<Programs> all = List.of(SHM, UCX, JUCX, AERON, TCP, NIO, UNIX);
            List<Programs> more = size == 8 ? List.of(LIBFABRIC, SHM_CROWDED, TCP_CROWDED) : List.of(LIBFABRIC);
            races.add(new Workload(
                    "send", size, Stream.concat(all.stream(), more.stream()).toList()));
            races.add(new Workload("stream", size, all));
        }
        for (String mode : List.of("read", "write")) {
            races.add(new Workload(mode, 1 << 20, List.of(SHM, UCX, MEMCPY, TCP, NIO)));
        }
        return races;
    }
}
