package dev.verbena.spark.internal;

import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.common.Protocol;
import dev.verbena.spark.internal.fetch.Fetch;
import dev.verbena.spark.internal.fetch.Fetcher;
import dev.verbena.spark.internal.fetch.TaskBuffers;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import org.apache.spark.TaskContext;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/// Decides which of Spark's fetches Verbena takes. Thread-safe.
final class Router {
    static final String DRIVER = "driver";

    private final BlockStoreClient spark;
    private final TransportConf conf;
    private final State state;
    private final Map<Long, TaskBuffers> tasks = new ConcurrentHashMap<>();

    /// How far Verbena has got with starting.
    static final class State {
        final Metrics metrics;
        volatile @Nullable Fetcher fetcher;
        volatile @Nullable String failure;

        State(Metrics metrics) {
            this.metrics = metrics;
        }
    }

    Router(BlockStoreClient spark, TransportConf conf, State state) {
        this.spark = spark;
        this.conf = conf;
        this.state = state;
    }

    /// Returns false if the caller must have Spark fetch the blocks.
    boolean fetchShuffle(
            String host,
            int port,
            String executor,
            List<String> blocks,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager files) {
        if (!isWanted(executor)
                || blocks.isEmpty()
                || !blocks.stream().allMatch(block -> isOfKind(block, "shuffle_"))) {
            return false;
        }
        Fetch.Disk disk = files == null ? null : new Fetch.Disk(files, conf);
        return start(new Fetch(executor, host, blocks, listener, disk, currentTask(), rest -> {
            try {
                spark.fetchBlocks(host, port, executor, rest.toArray(String[]::new), listener, files);
            } catch (Exception | VirtualMachineError e) {
                // On the task's thread this would have failed the task. Here, silence would hang it.
                rest.forEach(block -> listener.onBlockFetchFailure(block, e));
            }
        }));
    }

    /// Returns a cached or broadcast block on the heap, or null if the caller must have Spark fetch it.
    @Nullable
    ManagedBuffer fetchStored(String host, String executor, String block) {
        if (!isWanted(executor) || !isStored(block)) {
            return null;
        }
        CompletableFuture<@Nullable ManagedBuffer> result = new CompletableFuture<>();
        BlockFetchingListener listener = new BlockFetchingListener() {
            @Override
            public void onBlockFetchSuccess(String id, ManagedBuffer data) {
                result.complete(data.retain());
            }

            @Override
            public void onBlockFetchFailure(String id, Throwable cause) {
                result.complete(null);
            }
        };
        TaskBuffers held = new TaskBuffers();
        try {
            Fetch fetch = new Fetch(executor, host, List.of(block), listener, null, held, _ -> result.complete(null));
            ManagedBuffer fetched = start(fetch) ? result.get() : null;
            return fetched == null ? null : new NioManagedBuffer(fetched.nioByteBuffer());
        } catch (InterruptedException killed) {
            // Spark's own wait throws what its caller expects.
            Thread.currentThread().interrupt();
            return null;
        } catch (ExecutionException | IOException e) {
            return null;
        } finally {
            held.end();
        }
    }

    static boolean isStored(String block) {
        return isOfKind(block, "rdd_") || isOfKind(block, "broadcast_");
    }

    private boolean start(Fetch fetch) {
        Fetcher fetcher = state.fetcher;
        if (fetcher != null) {
            return fetcher.start(fetch);
        }
        String failure = state.failure;
        state.metrics.fellBack(
                failure == null ? Fallback.STARTING : Fallback.UNAVAILABLE,
                fetch.blocks().size(),
                failure == null ? "in this executor" : failure);
        return false;
    }

    private TaskBuffers currentTask() {
        TaskContext context = TaskContext.get();
        if (context == null) {
            return new TaskBuffers();
        }
        TaskBuffers added = new TaskBuffers();
        TaskBuffers known = tasks.putIfAbsent(context.taskAttemptId(), added);
        if (known != null) {
            return known;
        }
        context.addTaskCompletionListener((TaskCompletionListener) ended -> {
            tasks.remove(ended.taskAttemptId());
            added.end();
        });
        return added;
    }

    private static boolean isWanted(String executor) {
        TaskContext context = TaskContext.get();
        return !executor.equals(DRIVER)
                && (context == null || !Options.isOff(context.getLocalProperty(Options.ENABLED)));
    }

    private static boolean isOfKind(String block, String prefix) {
        return block.startsWith(prefix) && block.length() <= Protocol.LONGEST_ID;
    }
}
