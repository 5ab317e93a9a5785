package dev.verbena.bench.suites;

import static dev.verbena.bench.peers.Programs.GRPC_EPOLL;
import static dev.verbena.bench.peers.Programs.GRPC_SHM;
import static dev.verbena.bench.peers.Programs.GRPC_SPINNING;
import static dev.verbena.bench.peers.Programs.NETTY_EPOLL;
import static dev.verbena.bench.peers.Programs.NETTY_NIO;
import static dev.verbena.bench.peers.Programs.NETTY_SHM;
import static dev.verbena.bench.peers.Programs.NETTY_SPINNING;
import static dev.verbena.bench.peers.Programs.NETTY_TCP;

import dev.verbena.bench.harness.Results;
import dev.verbena.bench.harness.Results.Target;
import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.Programs;
import java.util.List;

/// Races the Netty transport against Netty's own, bare and under gRPC.
///
/// Arguments: an optional pattern that picks races by their title.
public final class NettySuite {
    /// The compiler shares its core with the program, and has much to do.
    private static final OfiSuite.Effort EFFORT = new OfiSuite.Effort(1, 30, 30_000, 8_000_000_000L);

    private static final List<Programs> ALL =
            List.of(NETTY_SPINNING, NETTY_SHM, NETTY_TCP, NETTY_EPOLL, NETTY_NIO, GRPC_SPINNING, GRPC_SHM, GRPC_EPOLL);

    private NettySuite() {}

    public static void main(String[] arguments) {
        Results standings = Results.of(
                List.of(new Workload("send", 64, ALL), new Workload("stream", 64 << 10, ALL)), EFFORT, arguments);
        standings.printTargets(List.of(
                new Target("ping-pong, 64 B", NETTY_SPINNING, NETTY_EPOLL, 0.2),
                new Target("ping-pong, 64 B", NETTY_SHM, NETTY_EPOLL, 1),
                new Target("stream, 64 KiB", NETTY_SHM, NETTY_EPOLL, 2),
                new Target("ping-pong, 64 B", NETTY_TCP, NETTY_NIO, 1.2),
                new Target("stream, 64 KiB", NETTY_TCP, NETTY_NIO, 0.8)));
        standings.printTable("Ping-pong, ns", "send", false);
        standings.printTable("Stream, MB/s", "stream", false);
    }
}
