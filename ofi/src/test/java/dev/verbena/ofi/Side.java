package dev.verbena.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/// One side of a test: a fabric of its own on loopback, and a record of its completions.
final class Side implements AutoCloseable, CompletionHandler {
    record Done(Completion.Kind kind, long token, long length, long tag, OfiException failure) {}

    final FabricInfo info;
    final OfiFabric fabric;
    final Domain domain;
    final CompletionQueue queue;
    final MemoryRegion memory;
    final Map<Long, Done> done = new HashMap<>();

    Side(Hints hints, Waiting waiting) {
        info = Libfabric.discover(hints).getFirst();
        fabric = OfiFabric.open(info);
        domain = fabric.openDomain(info);
        queue = domain.openCompletionQueue(64, waiting);
        memory = domain.allocate(1 << 20, MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE);
    }

    static Hints loopback(String provider, EndpointType type, Capability... capabilities) {
        return new Hints()
                .provider(provider)
                .endpointType(type)
                .capabilities(capabilities)
                .source("127.0.0.1", "0");
    }

    /// Polls every side until a condition holds.
    static void until(BooleanSupplier condition, Side... sides) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
            assertThat(System.nanoTime() - start).as("waiting").isLessThan(TimeUnit.SECONDS.toNanos(20));
            Stream.of(sides).forEach(side -> side.queue.poll(side));
        }
    }

    Done await(long token, Side other) {
        until(() -> done.containsKey(token), this, other);
        return done.remove(token);
    }

    @Override
    public void onCompletion(Completion completion) {
        Done earlier = done.put(
                completion.token(),
                new Done(
                        completion.kind(),
                        completion.token(),
                        completion.length(),
                        completion.tag(),
                        completion.failure()));
        assertThat(earlier).as("a second completion").isNull();
    }

    @Override
    public void close() {
        fabric.close();
    }
}
