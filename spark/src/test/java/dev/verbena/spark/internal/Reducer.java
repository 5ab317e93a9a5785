package dev.verbena.spark.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.spark.internal.fetch.Fetch;
import dev.verbena.spark.internal.fetch.TaskBuffers;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;

/// One task's fetch from the executor called `owner`. It keeps its blocks until it ends.
final class Reducer implements BlockFetchingListener, AutoCloseable {
    final Map<String, ManagedBuffer> arrived = new ConcurrentHashMap<>();
    final List<String> leftToSpark = new CopyOnWriteArrayList<>();

    private final TaskBuffers task = new TaskBuffers();
    private final Semaphore outcomes = new Semaphore(0);
    private final List<String> blocks;

    Reducer(FakeExecutor executor, Collection<String> blocks, Fetch.Disk disk) {
        this.blocks = List.copyOf(blocks);
        if (!executor.node
                .fetcher()
                .start(new Fetch("owner", FakeExecutor.HOST, this.blocks, this, disk, task, this::leave))) {
            leave(this.blocks);
        }
    }

    /// Waits until each block has arrived or been left to Spark, and checks that none did both.
    Reducer finish() throws InterruptedException {
        assertThat(outcomes.tryAcquire(blocks.size(), 60, TimeUnit.SECONDS))
                .as("every block has an outcome")
                .isTrue();
        assertThat(leftToSpark)
                .containsExactlyInAnyOrderElementsOf(
                        blocks.stream().filter(id -> !arrived.containsKey(id)).toList());
        return this;
    }

    /// Checks the bytes of those that arrived.
    Reducer verify(Map<String, byte[]> expected) throws IOException {
        for (var block : arrived.entrySet()) {
            try (InputStream in = block.getValue().createInputStream()) {
                assertThat(Arrays.mismatch(in.readAllBytes(), expected.get(block.getKey())))
                        .as(block.getKey())
                        .isEqualTo(-1);
            }
        }
        return this;
    }

    @Override
    public void onBlockFetchSuccess(String id, ManagedBuffer data) {
        arrived.put(id, data.retain());
        outcomes.release();
    }

    @Override
    public void onBlockFetchFailure(String id, Throwable cause) {
        throw new AssertionError("only Spark's own fetch may fail a block", cause);
    }

    void end() {
        task.end();
    }

    @Override
    public void close() {
        end();
    }

    private void leave(List<String> rest) {
        leftToSpark.addAll(rest);
        outcomes.release(rest.size());
    }
}
