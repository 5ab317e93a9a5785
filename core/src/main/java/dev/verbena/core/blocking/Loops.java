package dev.verbena.core.blocking;

import dev.verbena.Worker;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One fabric's loops: up to one for each processor, and one for listeners. Thread-safe.
public final class Loops {
    private final Supplier<Worker> workers;
    private final List<Loop> forConnections = new ArrayList<>();
    private @Nullable Loop forListeners;
    private boolean closed;

    public Loops(Supplier<Worker> workers) {
        this.workers = workers;
    }

    /// Returns the loop for a new connection, and counts that. It gets one to itself while there are processors
    /// for that.
    public synchronized Loop leastUsed() {
        requireOpen();
        Loop least = forConnections.stream()
                .min(Comparator.comparingInt(loop -> loop.connections.get()))
                .orElse(null);
        if (least == null
                || (least.connections.get() > 0
                        && forConnections.size() < Runtime.getRuntime().availableProcessors())) {
            least = new Loop(workers.get(), "verbena-loop-" + forConnections.size());
            forConnections.add(least);
        }
        least.connections.incrementAndGet();
        return least;
    }

    /// Listeners have their own, or a thread that waits in `accept` would keep every other caller from being alone.
    synchronized Loop forListeners() {
        requireOpen();
        if (forListeners == null) {
            forListeners = new Loop(workers.get(), "verbena-listener");
        }
        return forListeners;
    }

    /// Closes them side by side, since one's connections may be waiting for another's.
    public void close() {
        List<Loop> all;
        synchronized (this) {
            closed = true;
            all = Stream.concat(Stream.ofNullable(forListeners), forConnections.stream())
                    .toList();
        }
        all.forEach(Loop::close);
        all.forEach(loop -> loop.join(loop.ended));
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the fabric is closed");
        }
    }
}
