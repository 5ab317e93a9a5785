package dev.verbena.spark.internal.fetch;

import dev.verbena.EndpointOptions;
import dev.verbena.Fabric;
import dev.verbena.Worker;
import dev.verbena.spark.internal.common.Address;
import dev.verbena.spark.internal.common.Buffers;
import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.common.Threads;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/// Reads blocks from other executors, over one connection to each. Thread-safe.
public final class Fetcher {
    /// Knows which executors run Verbena.
    public interface Directory {
        /// May wait. Returns null for one that does not, or not yet.
        @Nullable
        Address find(String executor) throws Exception;
    }

    /// How long a fetch waits for a new connection, and for its owner to say where the blocks are.
    public record Timeouts(Duration connecting, Duration answer) {}

    final Worker worker;
    final EndpointOptions options;
    final Directory directory;
    final Buffers buffers;
    final Timeouts timeouts;
    final Metrics metrics;

    private final Map<String, Peer> peers = new ConcurrentHashMap<>();

    public Fetcher(
            Fabric fabric,
            EndpointOptions options,
            Directory directory,
            Buffers buffers,
            Timeouts timeouts,
            Metrics metrics) {
        this.options = options;
        this.directory = directory;
        this.buffers = buffers;
        this.timeouts = timeouts;
        this.metrics = metrics;
        worker = fabric.newWorker();
        Threads.poll(worker, "fetch");
    }

    /// Starts a fetch. Returns false, having done nothing but count it, if the caller must leave it to Spark.
    public boolean start(Fetch fetch) {
        Peer peer = peers.compute(fetch.executor(), (_, known) -> current(known, fetch));
        Peer.Obstacle obstacle = peer.obstacle();
        if (obstacle != null) {
            metrics.fellBack(obstacle.reason(), fetch.blocks().size(), obstacle.detail());
            return false;
        }
        if (!peer.execute(() -> peer.submit(fetch))) {
            metrics.fellBack(Fallback.UNAVAILABLE, fetch.blocks().size(), "it has been closed");
            return false;
        }
        return true;
    }

    /// Executors come and go for as long as an application runs.
    void forgetLater(Peer peer, Duration delay) {
        try {
            var _ = worker.schedule(() -> peers.remove(peer.executor, peer), delay);
        } catch (RejectedExecutionException closing) {
            peers.remove(peer.executor, peer);
        }
    }

    private Peer current(@Nullable Peer known, Fetch fetch) {
        if (known != null) {
            Peer.Obstacle obstacle = known.obstacle();
            if (obstacle == null || !obstacle.isFinal() || System.nanoTime() - obstacle.retryAt() < 0) {
                return known;
            }
        }
        Peer peer = new Peer(this, fetch.executor(), known);
        peer.start(fetch.host());
        return peer;
    }
}
