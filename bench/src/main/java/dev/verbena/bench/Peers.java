package dev.verbena.bench;

import static dev.verbena.bench.Contestant.AERON;
import static dev.verbena.bench.Contestant.JUCX;
import static dev.verbena.bench.Contestant.LIBFABRIC;
import static dev.verbena.bench.Contestant.MEMCPY;
import static dev.verbena.bench.Contestant.NIO;
import static dev.verbena.bench.Contestant.SHM;
import static dev.verbena.bench.Contestant.SHM_CROWDED;
import static dev.verbena.bench.Contestant.TCP;
import static dev.verbena.bench.Contestant.TCP_CROWDED;
import static dev.verbena.bench.Contestant.UCX;
import static dev.verbena.bench.Contestant.UNIX;

import dev.verbena.bench.Standings.Target;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/// Races the built-in transports against every other way between two processes, and prints and plots the results.
///
/// Arguments: an optional pattern that picks races by their title, and then nothing is plotted.
public final class Peers {
    private static final Comparison.Effort EFFORT =
            new Comparison.Effort(Integer.getInteger("launches", 1), 20, 30_000, 2_500_000_000L);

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

    private Peers() {}

    public static void main(String[] arguments) throws IOException {
        Standings standings = Standings.of(races(), EFFORT, arguments);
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

    private static List<Race> races() {
        List<Race> races = new ArrayList<>();
        for (int size : List.of(8, 256, 4096, 65_536)) {
            List<Contestant> all = List.of(SHM, UCX, JUCX, AERON, TCP, NIO, UNIX);
            List<Contestant> more = size == 8 ? List.of(LIBFABRIC, SHM_CROWDED, TCP_CROWDED) : List.of(LIBFABRIC);
            races.add(new Race(
                    "send", size, Stream.concat(all.stream(), more.stream()).toList()));
            races.add(new Race("stream", size, all));
        }
        for (String mode : List.of("read", "write")) {
            races.add(new Race(mode, 1 << 20, List.of(SHM, UCX, MEMCPY, TCP, NIO)));
        }
        return races;
    }
}
