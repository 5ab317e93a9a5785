package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.lab.Allocations;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Lab;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/// The rules for threads, sleeping and cost.
class ThreadsTest extends Contract {
    private static final Duration LONG = Duration.ofSeconds(60);

    private static CompletableFuture<Void> onNewThread(Runnable task) {
        return CompletableFuture.runAsync(task, Thread.ofPlatform()::start);
    }

    @Test
    void aWorkerMovesBetweenThreadsButRefusesTwoAtOnce() {
        CompletableFuture<Throwable> overlap = new CompletableFuture<>();
        Client client = connect(peer(), new Client() {
            @Override
            public void onMessage(Endpoint source, Message message) {
                onNewThread(() -> overlap.complete(catchThrowable(() -> source.send(MemorySegment.NULL))))
                        .join();
                super.onMessage(source, message);
            }
        });
        onNewThread(() -> client.ask(Peer.COUNT, 1)).join();
        CompletableFuture.runAsync(() -> client.ask(Peer.COUNT, 1), Thread.ofVirtual()::start)
                .join();
        assertThat(client.ask(Peer.COUNT, 1)).isZero();
        assertThat(overlap.join()).hasMessageContaining("it belongs to one thread at a time");
    }

    @Test
    void wakeUpAndInterruptEndAWait() {
        connect();
        Client.during(worker, 50);
        worker.wakeUp();
        assertThat(worker.await(LONG)).isZero();
        for (Runnable ender : List.<Runnable>of(worker::wakeUp, Thread.currentThread()::interrupt)) {
            long start = System.nanoTime();
            CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS).execute(ender);
            assertThat(worker.await(LONG)).isZero();
            assertThat(millisSince(start)).isBetween(90L, 30_000L);
        }
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void anotherThreadMayCloseAnEndpoint() {
        Client client = connect();
        client.send(Pattern.numbered(0, 1000));
        onNewThread(client.endpoint::close).join();
        assertThat(client.untilClosed()).isNull();
        assertThat(peer().endOf(client.endpoint)).isEqualTo("got 1, closed");
    }

    @Test
    void anotherThreadMayCloseAWorkerThatSleepsSpinsOrIsLeftAlone() throws InterruptedException {
        for (int round = 0; round < 9; round++) {
            reopen(builder -> builder);
            Client client = connect();
            client.send(Peer.command(Peer.STREAM, round < 3 ? 0 : 1_000_000, 100, 0));
            int style = round % 3;
            CompletableFuture<Void> user = onNewThread(() -> {
                while (style < 2 && worker.isOpen()) {
                    var _ = style == 0 ? worker.await(LONG) : worker.poll();
                }
            });
            Thread.sleep(20);
            worker.close();
            user.join();
            assertThat(client.closed).isTrue();
            assertThat(client.cause).isNull();
        }
    }

    @Test
    void anIdleWorkerSleeps() {
        connect().ask(Peer.COUNT, 1);
        Client.during(worker, 300);
        long before = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        Client.during(worker, 1000);
        assertThat(Duration.ofNanos(ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - before))
                .isLessThan(Duration.ofMillis(300));
    }

    /// Returns whether the worker's descriptor became readable.
    private boolean sleepOnDescriptor(int millis) {
        try (Scratch scratch = new Scratch()) {
            long entry = scratch.allocate(Epoll.pollfd.SIZE);
            Epoll.pollfd.fd.set(entry, worker.descriptor());
            Epoll.pollfd.events.set(entry, Epoll.POLLIN);
            return Epoll.poll.call(entry, 1, millis) != 0;
        }
    }

    @Test
    void anotherLoopCanSleepOnTheDescriptorAndLosesNoWakeUp() {
        if (!isNative()) {
            assertThatThrownBy(worker::descriptor).hasMessageContaining("--enable-native-access");
            return;
        }
        Client client = connect();
        for (int round = 0; round < 300; round++) {
            // More than one poll's batch, and sometimes after the worker has gone to sleep.
            int burst = round % 50 == 0 ? 64 : 1;
            client.send(Peer.command(Peer.LATER, round % 30 == 0 ? 30 : 0, burst));
            while (client.messages.size() < burst) {
                assertThat(!worker.arm() || sleepOnDescriptor(20_000))
                        .as("woken")
                        .isTrue();
                worker.poll();
            }
            client.messages.clear();
        }
        Client.until(worker, worker::arm);
        worker.wakeUp();
        assertThat(sleepOnDescriptor(20_000)).isTrue();
    }

    /// Counts events, and makes no garbage of its own.
    private static final class Counter extends Client {
        long events;

        @Override
        public void onMessage(Endpoint source, Message message) {
            if (message.getByte(0) == Peer.ECHO) {
                events++;
            } else {
                super.onMessage(source, message);
            }
        }

        @Override
        public void onCompletion(Endpoint source, Completion completion) {
            events++;
        }
    }

    @Test
    void operationsAllocateNothingOnceWarm() {
        assumeTrue(isNative(), "NIO makes garbage");
        assumeTrue(!Guest.isInside() || Lab.isExhaustive(), "the guest warms up slowly; only in ./run-tests --all");
        Counter counter = new Counter();
        Endpoint endpoint = connect(peer(), counter).endpoint;
        RemoteRegion remote = counter.share(32_768);
        Region local = fabric.allocate(32_768);
        MemorySegment message = Arena.ofAuto().allocate(8192);
        assertThat(Allocations.onceWarm(() -> {
                    for (int i = 0; i < 1000 / SLOWNESS; i++) {
                        int length = i % 2 == 0 ? 8 : 8192;
                        long target = counter.events
                                + (endpoint.send(message, 0, length) ? 1 : 0)
                                + (endpoint.read(local, 0, remote, 0, 4L * length, 0) ? 1 : 0)
                                + (endpoint.write(local, 0, remote, 0, 4L * length, 0) ? 1 : 0);
                        do {
                            worker.await(LONG);
                        } while (counter.events < target);
                    }
                }))
                .isZero();
    }
}
