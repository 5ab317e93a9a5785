package dev.verbena.cli.check;

import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.cli.HostPort;
import dev.verbena.core.endpoint.DefaultEndpointOptions;
import dev.verbena.core.path.PathProbe;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Tries each pair of ports of one transport, with a connection of its own.
///
/// Each connection may fall back to `tcp`, so that a silent pair costs only the handshake's short wait.
final class TransportCheck {
    static final String FALLBACK = "tcp";

    private static final int AT_ONCE = 8;

    /// A pair that fails within this time is tried again by itself. It may only have run short of pinned memory because
    /// other pairs were being tried at the same time.
    private static final Duration WORTH_REPEATING = Duration.ofSeconds(1);

    private record Ports(String local, String remote) {}

    private record Outcome(Ports ports, @Nullable String reason, boolean wasQuick) {}

    private final Fabric fabric;
    private final HostPort server;
    private final InetSocketAddress address;
    private final String transport;

    TransportCheck(Fabric fabric, HostPort server, String transport) {
        this.fabric = fabric;
        this.server = server;
        this.transport = transport;
        address = server.resolve();
    }

    /// @throws TransportException if the server cannot be talked to at all
    void run(Consumer<PathResult> results) {
        PathProbe first = new PathProbe(null, null);
        String reason = whyNot(first);
        PathProbe.Ends ends = first.ends();
        if (ends == null) {
            results.accept(new PathResult(transport, null, null, reason));
            return;
        }
        List<Ports> pairs = ends.own().names().stream()
                .flatMap(local -> ends.peer().names().stream().map(remote -> new Ports(local, remote)))
                .toList();
        for (Outcome outcome : pairs.stream()
                .gather(Gatherers.mapConcurrent(AT_ONCE, this::tryPair))
                .toList()) {
            Ports ports = outcome.ports;
            boolean again = outcome.reason != null && outcome.wasQuick && pairs.size() > 1;
            results.accept(
                    new PathResult(transport, ports.local, ports.remote, (again ? tryPair(ports) : outcome).reason));
        }
        Stream.concat(
                        ends.own().problems().stream(),
                        ends.peer().problems().stream().map(problem -> "on the server, " + problem))
                .forEach(problem -> results.accept(new PathResult(transport, null, null, problem)));
    }

    private Outcome tryPair(Ports ports) {
        long start = System.nanoTime();
        String reason;
        try {
            reason = whyNot(new PathProbe(ports.local, ports.remote));
        } catch (TransportException e) {
            reason = e.getMessage();
        }
        return new Outcome(ports, reason, System.nanoTime() - start < WORTH_REPEATING.toNanos());
    }

    /// Returns null if the transport works.
    private @Nullable String whyNot(PathProbe probe) {
        List<String> names = Stream.of(transport, FALLBACK).distinct().toList();
        try (Connection connection = fabric.connect(address, new DefaultEndpointOptions(names, null, null, probe))) {
            boolean fellBack = names.size() > 1
                    && connection.lanes().stream()
                            .anyMatch(lane -> lane.role() == Lane.Role.MEMORY
                                    && lane.transport().equals(FALLBACK));
            if (fellBack) {
                return connection.passedOver().getOrDefault(transport, String.valueOf(connection.passedOver()));
            }
            String reason = new Transfers(fabric, connection, server).run();
            if (reason != null) {
                connection.abort();
            }
            return reason;
        } catch (TransportException e) {
            if (probe.ends() == null && e.kind() != TransportException.Kind.NO_TRANSPORT) {
                throw e;
            }
            return e.getMessage();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return "the check was interrupted";
        }
    }
}
