package dev.verbena.core.diagnostics;

import dev.verbena.MemoryUsage;
import dev.verbena.Totals;
import dev.verbena.TransportException;
import java.util.LinkedHashMap;
import java.util.Map;

/// A copy of a fabric's totals.
public record TotalsSnapshot(
        Traffic all,
        Map<String, Totals.Traffic> transports,
        Map<String, Totals.Traffic> rails,
        Map<String, Long> fallbacks,
        Map<TransportException.Kind, Long> failures,
        MemoryUsage memory)
        implements Totals {
    /// A sum of counters.
    public record Traffic(
            long connections,
            long openConnections,
            long messagesSent,
            long bytesSent,
            long messagesReceived,
            long bytesReceived,
            long bytesTransferred,
            long stalls)
            implements Totals.Traffic {
        static final Traffic NONE = new Traffic(0, 0, 0, 0, 0, 0, 0, 0);

        Traffic plus(Traffic more) {
            return new Traffic(
                    connections + more.connections,
                    openConnections + more.openConnections,
                    messagesSent + more.messagesSent,
                    bytesSent + more.bytesSent,
                    messagesReceived + more.messagesReceived,
                    bytesReceived + more.bytesReceived,
                    bytesTransferred + more.bytesTransferred,
                    stalls + more.stalls);
        }
    }

    /// Returns every number under the name that the MBean and `verbena stat` give it. Those are kept for ever.
    Map<String, Long> byName() {
        Map<String, Long> numbers = new LinkedHashMap<>();
        put(numbers, "", all);
        numbers.put("memory_allocated", memory.allocated());
        numbers.put("memory_pinned", memory.pinned());
        numbers.put("memory_mapped", memory.mapped());
        transports.forEach((name, traffic) -> put(numbers, "transport/" + name + "/", traffic));
        rails.forEach((name, traffic) -> put(numbers, "rail/" + name + "/", traffic));
        fallbacks.forEach((reason, count) -> numbers.put("fallback/" + reason, count));
        for (TransportException.Kind kind : TransportException.Kind.values()) {
            numbers.put("failure/" + kind, failures.getOrDefault(kind, 0L));
        }
        return numbers;
    }

    private static void put(Map<String, Long> numbers, String prefix, Totals.Traffic traffic) {
        numbers.put(prefix + "connections", traffic.connections());
        numbers.put(prefix + "open_connections", traffic.openConnections());
        numbers.put(prefix + "messages_sent", traffic.messagesSent());
        numbers.put(prefix + "bytes_sent", traffic.bytesSent());
        numbers.put(prefix + "messages_received", traffic.messagesReceived());
        numbers.put(prefix + "bytes_received", traffic.bytesReceived());
        numbers.put(prefix + "bytes_transferred", traffic.bytesTransferred());
        numbers.put(prefix + "stalls", traffic.stalls());
    }
}
