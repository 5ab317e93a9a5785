package dev.verbena.core.memory;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.BufferPool;
import dev.verbena.Fabric;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BufferPoolTest {
    @AutoClose
    private final Fabric fabric = Fabric.builder().transports("tcp").open();

    @Test
    void everyBufferIsLeasedOnceAndThenThereIsNone() {
        BufferPool pool = fabric.newPool(100, 37);

        long[] buffers = LongStream.generate(pool::lease).limit(37).toArray();

        assertThat(pool.lease()).isEqualTo(BufferPool.NONE);
        assertThat(LongStream.of(buffers).map(pool::offset))
                .doesNotHaveDuplicates()
                .allMatch(offset -> offset % 64 == 0);
        assertThat(pool.segment(buffers[5]).byteSize()).isEqualTo(100);
        assertThatThrownBy(() -> pool.segment(BufferPool.NONE)).hasMessageContaining("check for NONE");
        pool.close();
        pool.release(buffers[0]);
        assertThatThrownBy(pool::lease).hasMessageContaining("closed");
    }

    @Test
    void aStaleReleaseDoesNotTakeTheBufferFromItsNextUser() {
        BufferPool pool = fabric.newPool(8, 1);
        long stale = pool.lease();
        pool.release(stale);
        assertThatThrownBy(() -> pool.release(stale)).hasMessageContaining("released already");
        long current = pool.lease();

        assertThatThrownBy(() -> pool.release(stale)).hasMessageContaining("released already");
        assertThatThrownBy(() -> pool.release(fabric.newPool(8, 1).lease())).hasMessageContaining("another pool's");
        assertThat(pool.lease()).isEqualTo(BufferPool.NONE);
        pool.release(current);
    }

    /// There is a buffer for each thread, so none may ever be told that there is none.
    @Test
    void threadsNeverShareABufferOrMissAFreeOne() throws InterruptedException {
        int threads = 4;
        BufferPool pool = fabric.newPool(8, threads);
        AtomicInteger finished = new AtomicInteger();
        List<Thread> all = IntStream.range(0, threads)
                .mapToObj(id -> Thread.ofPlatform().start(() -> {
                    for (long i = 0; i < 200_000; i++) {
                        long buffer = pool.lease();
                        pool.segment(buffer).set(JAVA_LONG, 0, i * threads + id);
                        Thread.onSpinWait();
                        if (pool.segment(buffer).get(JAVA_LONG, 0) != i * threads + id) {
                            return;
                        }
                        pool.release(buffer);
                    }
                    finished.incrementAndGet();
                }))
                .toList();
        for (Thread thread : all) {
            thread.join();
        }

        assertThat(finished).hasValue(threads);
    }
}
