package dev.verbena.core.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Worker;
import dev.verbena.core.Loopback;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// A worker as an executor, and on a virtual thread.
class TasksTest {
    private static final Duration LONG = Duration.ofMinutes(5);

    @RegisterExtension
    final Loopback lab = new Loopback();

    private final Worker worker = lab.worker(Loopback.builder().transports("tcp"));

    @Test
    void everyAcceptedTaskRunsInOrderThoughTheWorkerClosesMeanwhile() throws InterruptedException {
        long[] ran = new long[3];
        long[] accepted = new long[3];
        List<Thread> threads = IntStream.range(0, 3)
                .mapToObj(id -> Thread.ofPlatform().start(() -> {
                    try {
                        for (; ; accepted[id]++) {
                            long number = accepted[id];
                            worker.execute(() -> ran[id] += ran[id] == number ? 1 : 0);
                        }
                    } catch (RejectedExecutionException closed) {
                        // That ends the loop.
                    }
                }))
                .toList();
        while (LongStream.of(ran).sum() < 10_000) {
            worker.await(LONG);
        }
        worker.close();
        for (Thread thread : threads) {
            thread.join();
        }
        assertThat(ran).isEqualTo(accepted);
    }

    @Test
    void aTaskThatThrowsOrPostsItselfHoldsNothingUp() {
        worker.execute(() -> worker.poll());
        worker.execute(new Runnable() {
            @Override
            public void run() {
                if (worker.isOpen()) {
                    worker.execute(this);
                }
            }
        });
        assertThat(lab.connect(worker, new Loopback.Server(worker)).connected).isTrue();
    }

    @Test
    void timersFireInOrderAndEndASleep() {
        List<Integer> fired = new ArrayList<>();
        long start = System.nanoTime();
        var _ = worker.schedule(() -> fired.add(30), Duration.ofMillis(30));
        var _ = worker.schedule(() -> fired.add(0), Duration.ofMillis(-5));
        Future<?> cancelled = worker.schedule(() -> fired.add(20), Duration.ofMillis(20));
        Future<?> never = worker.schedule(() -> fired.add(-1), Duration.ofSeconds(Long.MAX_VALUE));
        assertThat(CompletableFuture.supplyAsync(() -> cancelled.cancel(true)).join())
                .isTrue();
        while (!fired.contains(30)) {
            worker.await(LONG);
        }
        assertThat(System.nanoTime() - start).isGreaterThan(30_000_000);
        worker.close();
        assertThat(fired).containsExactly(0, 30);
        assertThat(never.isCancelled()).isTrue();
        assertThatThrownBy(() -> worker.schedule(() -> {}, LONG)).isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void aCancelledTimerIsLetGo() {
        Future<?> timer = worker.schedule(() -> {}, LONG);
        timer.cancel(false);
        WeakReference<Object> gone = new WeakReference<>(timer);
        timer = null;
        lab.until(() -> {
            System.gc();
            return gone.refersTo(null);
        });
        assertThat(timer).isNull();
    }

    @Test
    void aVirtualThreadIsParkedUntilItsWorkerHasWorkOrItIsInterrupted() throws InterruptedException {
        Thread thread = Thread.ofVirtual().start(() -> {
            while (!Thread.currentThread().isInterrupted()) {
                worker.await(LONG);
            }
        });
        for (int round = 0; round < 100; round++) {
            while (thread.getState() != Thread.State.TIMED_WAITING) {
                Thread.onSpinWait();
            }
            assertThat(CompletableFuture.supplyAsync(Thread::currentThread, worker))
                    .succeedsWithin(Duration.ofSeconds(20))
                    .isEqualTo(thread);
        }
        thread.interrupt();
        assertThat(thread.join(Duration.ofSeconds(20))).isTrue();
    }
}
