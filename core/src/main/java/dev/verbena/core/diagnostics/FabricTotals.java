package dev.verbena.core.diagnostics;

import dev.verbena.Endpoint;
import dev.verbena.MemoryUsage;
import dev.verbena.TransportException;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/// One fabric's running totals. Thread-safe.
///
/// It hears only of a connection's start and end, and reads the counters of the open ones when it is asked. So
/// messages and operations pay nothing for it.
public final class FabricTotals {
    /// Limits how many different fallback reasons are listed. Their text can come from a peer, which could otherwise
    /// make the map grow without bound.
    private static final int MOST_REASONS = 64;

    private final Supplier<MemoryUsage> memory;
    private final Set<Endpoint> open = new HashSet<>();
    private final TrafficSums ended = new TrafficSums();
    private final Map<String, Long> fallbacks = new TreeMap<>();
    private final Map<TransportException.Kind, Long> failures = new EnumMap<>(TransportException.Kind.class);

    public FabricTotals(Supplier<MemoryUsage> memory) {
        this.memory = memory;
    }

    public TotalsSnapshot snapshot() {
        List<Endpoint> endpoints;
        TrafficSums sums;
        Map<String, Long> reasons;
        Map<TransportException.Kind, Long> kinds;
        synchronized (this) {
            endpoints = List.copyOf(open);
            sums = ended.copy();
            reasons = Collections.unmodifiableMap(new TreeMap<>(fallbacks));
            kinds = Collections.unmodifiableMap(new EnumMap<>(failures));
        }
        // Workers must not wait for this loop. An endpoint that ends meanwhile still has its counters.
        endpoints.forEach(endpoint -> sums.add(endpoint, true));
        return new TotalsSnapshot(
                sums.all,
                Collections.unmodifiableMap(sums.transports),
                Collections.unmodifiableMap(sums.rails),
                reasons,
                kinds,
                memory.get());
    }

    synchronized void connected(Endpoint endpoint) {
        open.add(endpoint);
        endpoint.passedOver().forEach((transport, why) -> {
            if (!why.equals(Reports.NOT_NEEDED)) {
                String reason = transport + ": " + why;
                boolean listed = fallbacks.size() < MOST_REASONS || fallbacks.containsKey(reason);
                fallbacks.merge(listed ? reason : "other", 1L, Long::sum);
            }
        });
    }

    synchronized void ended(Endpoint endpoint) {
        if (open.remove(endpoint)) {
            ended.add(endpoint, false);
        }
    }

    synchronized void failed(TransportException cause) {
        failures.merge(cause.kind(), 1L, Long::sum);
    }
}
