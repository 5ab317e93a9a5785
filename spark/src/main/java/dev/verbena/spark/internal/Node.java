package dev.verbena.spark.internal;

import dev.verbena.EndpointOptions;
import dev.verbena.Fabric;
import dev.verbena.spark.internal.common.Buffers;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.fetch.Fetcher;
import dev.verbena.spark.internal.serve.BlockServer;
import dev.verbena.spark.internal.serve.LocalBlocks;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// One executor's fabric, with the side that serves and the side that fetches.
record Node(Fabric fabric, List<String> transports, BlockServer server, Fetcher fetcher) implements AutoCloseable {
    /// These read a file's pages where they lie, and can revoke a key. Other libfabric providers read a copy.
    private static final Set<String> ADAPTERS = Set.of("verbs", "mlx5", "gga", "ofi:verbs");

    /// Spark's own connection would take about as long.
    private static final Duration CONNECTING = Duration.ofMillis(500);

    private static final long LEAST_MEMORY = 16 << 20;

    static Node open(
            Options options,
            @Nullable String secret,
            String host,
            LocalBlocks blocks,
            Fetcher.Directory directory,
            Metrics metrics) {
        Fabric.Builder builder = options.fabric();
        Fabric fabric = (secret == null ? builder : builder.secret(secret)).open();
        try {
            if (fabric.memory().limit() < LEAST_MEMORY) {
                throw new IllegalArgumentException(Options.PREFIX + "memory.limit must be at least 16M");
            }
            List<String> transports = fabric.transports().stream()
                    .filter(name -> name.equals("shm")
                            || ADAPTERS.contains(name)
                            || (name.equals("tcp") && options.namesTransports()))
                    .toList();
            if (transports.isEmpty()) {
                throw new IllegalStateException(
                        "neither shm nor RDMA is among " + fabric.transports() + "; `verbena info` says why");
            }
            EndpointOptions only = EndpointOptions.builder()
                    .transports(transports.toArray(String[]::new))
                    .build();
            // The rest of the limit is for connections.
            Buffers buffers = new Buffers(fabric, fabric.memory().limit() / 4 * 3);
            boolean pins = transports.stream().anyMatch(ADAPTERS::contains);
            var limits = new BlockServer.Limits(options.maxFiles, pins ? options.pinnedLimit : Long.MAX_VALUE);
            var address = new InetSocketAddress(host, options.port);
            var timeouts = new Fetcher.Timeouts(CONNECTING, options.answerTimeout);
            Fetcher fetcher = new Fetcher(fabric, only, directory, buffers, timeouts, metrics);
            BlockServer server = new BlockServer(fabric, address, only, blocks, buffers, limits, metrics);
            metrics.gauge("memory.buffers", buffers::used);
            metrics.gauge("memory.allocated", () -> fabric.memory().allocated());
            metrics.gauge("memory.pinned", () -> fabric.memory().pinned());
            return new Node(fabric, transports, server, fetcher);
        } catch (RuntimeException | Error e) {
            fabric.close();
            throw e;
        }
    }

    @Override
    public void close() {
        server.close();
        fabric.close();
    }
}
