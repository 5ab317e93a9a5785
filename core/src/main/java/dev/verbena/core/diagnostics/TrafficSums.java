package dev.verbena.core.diagnostics;

import dev.verbena.Counters;
import dev.verbena.Endpoint;
import dev.verbena.Lane;
import dev.verbena.core.diagnostics.TotalsSnapshot.Traffic;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/// Adds up endpoints' counters: in all, by transport and by rail.
final class TrafficSums {
    Traffic all = Traffic.NONE;
    final Map<String, Traffic> transports = new TreeMap<>();
    final Map<String, Traffic> rails = new TreeMap<>();

    TrafficSums copy() {
        TrafficSums copy = new TrafficSums();
        copy.all = all;
        copy.transports.putAll(transports);
        copy.rails.putAll(rails);
        return copy;
    }

    void add(Endpoint endpoint, boolean open) {
        Counters counters = endpoint.counters();
        Traffic messages = new Traffic(
                0,
                0,
                counters.messagesSent(),
                counters.bytesSent(),
                counters.messagesReceived(),
                counters.bytesReceived(),
                0,
                counters.refusals());
        Map<Lane, Traffic> byLane = new HashMap<>();
        byLane.put(endpoint.lane(Lane.Role.MESSAGES), messages);
        counters.rails().forEach(rail -> byLane.merge(rail.lane(), transferred(rail.bytes()), Traffic::plus));

        Traffic connection = new Traffic(1, open ? 1 : 0, 0, 0, 0, 0, 0, 0);
        all = byLane.values().stream().reduce(all.plus(connection), Traffic::plus);
        add(transports, byLane, Lane::transport, connection);
        byLane.keySet().removeIf(lane -> lane.device().isEmpty());
        add(rails, byLane, TrafficSums::railName, connection);
    }

    /// A connection counts once under each name, however many of its lanes have that name.
    private static void add(
            Map<String, Traffic> sums, Map<Lane, Traffic> byLane, Function<Lane, String> namer, Traffic connection) {
        byLane.forEach((lane, traffic) -> sums.merge(namer.apply(lane), traffic, Traffic::plus));
        byLane.keySet().stream().map(namer).distinct().forEach(name -> sums.merge(name, connection, Traffic::plus));
    }

    private static Traffic transferred(long bytes) {
        return new Traffic(0, 0, 0, 0, 0, 0, bytes, 0);
    }

    private static String railName(Lane lane) {
        return lane.transport() + " " + lane.device() + (lane.port() == 0 ? "" : ":" + lane.port());
    }
}
