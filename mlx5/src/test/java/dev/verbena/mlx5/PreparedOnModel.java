package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.lab.Allocations;
import dev.verbena.lab.ModelControl;
import dev.verbena.verbs.AddressHandle;
import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.PreparedRequest;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.SendBatch;
import dev.verbena.verbs.SharedReceiveQueue;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Prepared requests, and their misuse, on both kinds of queue.
@ParameterizedClass(name = "direct: {0}")
@ValueSource(booleans = {false, true})
class PreparedOnModel extends OnModel {
    @Parameter
    boolean direct;

    private End connected() {
        return new End(domain(direct)).open(QueuePair.Type.RC).toItself();
    }

    @Test
    void eachPostHasItsOwnTokenAndTheBuffersBytesOfTheMoment() {
        End end = connected();
        PreparedRequest write = end.write(-1).prepare();
        assertThat(end.pair.sends().size()).isZero();

        for (long token = 0; token < 300; token++) {
            end.memory.segment().set(JAVA_LONG, 0, ~token);
            assertThat(write.post(token)).isTrue();
            assertThat(end.success().token()).isEqualTo(token);
            assertThat(end.memory.segment().get(JAVA_LONG, 8)).isEqualTo(~token);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 8, 44, 45, 200})
    void inlineDataIsAsItWasWhenPrepared(int length) {
        End end = connected();
        PreparedRequest receive =
                end.pair.receives().receive(0).buffer(end.memory, 0, 256).prepare();
        PreparedRequest send;
        try (Arena arena = Arena.ofConfined()) {
            send = end.pair
                    .sends()
                    .send(0)
                    .inline(arena.allocate(200).fill((byte) 7), 0, length)
                    .unsignaled()
                    .prepare();
        }
        end.pair
                .sends()
                .send(0)
                .inline(MemorySegment.ofArray(new byte[200]), 0, 200)
                .clear();
        System.gc();
        byte[] expected = new byte[length];
        Arrays.fill(expected, (byte) 7);

        for (long token = 0; token < 3; token++) {
            end.memory.segment().fill((byte) 0);
            assertThat(receive.post(token) && send.post(99)).isTrue();
            assertThat(end.success())
                    .extracting(End.Done::token, End.Done::length)
                    .containsExactly(token, (long) length);
            assertThat(end.bytes(0, length)).isEqualTo(expected);
        }
    }

    @Test
    void aFullQueueRefusesAndLosesNothing() {
        End end = connected();
        PreparedRequest write = end.write(0).prepare();
        PreparedRequest receive =
                end.pair.receives().receive(0).buffer(end.memory, 0, 8).prepare();
        ModelControl.pause(true);
        int sends = fill(write);
        assertThat(sends).isGreaterThanOrEqualTo(32);
        assertThat(fill(receive)).isGreaterThanOrEqualTo(32);
        ModelControl.pause(false);

        for (int token = 0; token < sends; token++) {
            assertThat(end.success().token()).isEqualTo(token);
        }
        assertThat(write.post(1000)).isTrue();
        assertThat(end.success().token()).isEqualTo(1000);
    }

    @Test
    void itGoesAheadOfTheBatchAndLeavesThatWhole() {
        End end = connected();
        PreparedRequest write = end.write(0).prepare();
        SendBatch waiting = end.write(2);

        assertThat(write.post(1) && waiting.post()).isTrue();
        assertThat(List.of(end.success().token(), end.success().token())).containsExactly(1L, 2L);
    }

    @Test
    void itWaitsForItsQueuePairToBeReadyAndOutlastsAReset() {
        End end = new End(domain(direct)).open(QueuePair.Type.RC);
        PreparedRequest write = end.write(0).prepare();

        for (long life = 0; life < 2; life++) {
            assertThatThrownBy(() -> write.post(9))
                    .isInstanceOf(VerbsException.class)
                    .hasMessageContaining("queue pair's state");
            end.toItself();
            assertThat(write.post(life)).isTrue();
            assertThat(end.success().token()).isEqualTo(life);
            end.pair.modify(QueuePairAttributes.to(State.RESET));
            end.init();
        }
    }

    @Test
    void aSharedReceiveQueueTakesThemToo() {
        End end = new End(domain(direct));
        SharedReceiveQueue shared = end.domain.openSharedReceiveQueue(4, 1);
        end.open(QueuePair.Type.RC, builder -> builder.receiveQueue(shared).open())
                .toItself();
        PreparedRequest receive =
                shared.receives().receive(0).buffer(end.memory, 0, 8).prepare();

        for (int token = 0, count = fill(receive); token < count; token++) {
            end.pair.sends().send(0).unsignaled().post();
            assertThat(end.success().token()).isEqualTo(token);
        }
        shared.close();
        assertThatIllegalStateException().isThrownBy(() -> receive.post(0)).withMessageContaining("queue is closed");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void anyClosedRegionIsRefusedThoughItsKeyComesBack(int closed) {
        End end = connected();
        List<MemoryRegion> regions = List.of(end.domain.allocate(8), end.domain.allocate(8), end.domain.allocate(8));
        SendBatch sends = end.pair.sends().write(0, end.memory.remote(), 0);
        regions.forEach(region -> sends.buffer(region, 0, 8));
        PreparedRequest write = sends.prepare();
        sends.send(0).buffer(regions.get(closed), 0, 8);
        regions.get(closed).close();

        assertThatIllegalStateException().isThrownBy(sends::prepare).withMessage("the memory region is closed");
        var _ = end.domain.allocate(8);
        assertThatIllegalStateException().isThrownBy(() -> write.post(1)).withMessage("the memory region is closed");
        assertThat(end.write(2).post()).isTrue();
        assertThat(end.success().token()).isEqualTo(2);
    }

    @Test
    void aRegionThatClosesUnderAPostedRequestFailsIt() {
        End end = connected();
        MemoryRegion source = end.domain.allocate(4096);
        PreparedRequest write = end.pair
                .sends()
                .write(0, end.memory.remote(), 0)
                .buffer(source, 0, 4096)
                .prepare();
        ModelControl.pause(true);
        assertThat(write.post(1)).isTrue();
        source.close();
        ModelControl.pause(false);

        assertThat(end.next().status()).isEqualTo(WorkCompletion.Status.LOCAL_PROTECTION_ERROR);
    }

    @Test
    void aClosedAddressHandleIsRefused() {
        End end = new End(domain(direct)).open(QueuePair.Type.UD).toItself();
        AddressHandle self = end.domain.openAddressHandle(path(end.domain.device()));
        PreparedRequest send = end.pair
                .sends()
                .send(0, self, end.pair.number(), End.QUEUE_KEY)
                .unsignaled()
                .prepare();
        end.receive(1, 0, 64);
        assertThat(send.post(0)).isTrue();
        assertThat(end.success().token()).isEqualTo(1);
        end.pair.sends().send(0, self, end.pair.number(), End.QUEUE_KEY);
        self.close();

        assertThatIllegalStateException().isThrownBy(() -> send.post(0)).withMessage("the address handle is closed");
        assertThatIllegalStateException()
                .isThrownBy(end.pair.sends()::prepare)
                .withMessage("the address handle is closed");
    }

    @Test
    void anotherThreadMayCloseAnythingWhileOnePosts() throws InterruptedException {
        List<Function<End, Runnable>> closers = List.of(
                end -> end.pair::close,
                end -> end.memory::close,
                end -> end.queue::close,
                end -> end.domain.device()::close);
        for (Function<End, Runnable> closer : closers) {
            End end = connected();
            PreparedRequest write = end.write(0).prepare();
            CountDownLatch busy = new CountDownLatch(100);
            CompletableFuture<Void> poster = CompletableFuture.runAsync(
                    () -> {
                        while (true) {
                            var _ = write.post(0);
                            end.queue.poll(_ -> {});
                            busy.countDown();
                        }
                    },
                    Thread.ofPlatform().daemon()::start);
            busy.await();
            closer.apply(end).run();

            assertThat(poster)
                    .failsWithin(End.LONG)
                    .withThrowableThat()
                    .havingCause()
                    .isInstanceOf(IllegalStateException.class)
                    .withMessageEndingWith("is closed");
        }
    }

    @Test
    void postingMakesNoGarbage() {
        End end = connected();
        PreparedRequest receive =
                end.pair.receives().receive(0).buffer(end.memory, 0, 256).prepare();
        PreparedRequest write = end.write(0).prepare();
        PreparedRequest send =
                end.pair.sends().send(0).inline(end.memory.segment(), 0, 200).prepare();
        CompletionHandler check = WorkCompletion::requireSuccess;

        assertThat(Allocations.onceWarm(() -> {
                    for (int i = 0; i < 100; i++) {
                        var _ = receive.post(i) && write.post(i) && send.post(i);
                        for (int left = 3; left > 0; ) {
                            left -= end.queue.await(End.LONG, check);
                        }
                    }
                }))
                .isZero();
    }

    /// Posts with the tokens 0, 1 and so on until the queue is full, and returns how many it took.
    private static int fill(PreparedRequest request) {
        int count = 0;
        while (request.post(count)) {
            assertThat(++count).isLessThan(256);
        }
        return count;
    }
}
