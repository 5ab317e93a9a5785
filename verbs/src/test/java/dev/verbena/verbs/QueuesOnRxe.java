package dev.verbena.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.lab.Allocations;
import dev.verbena.lab.Guest;
import dev.verbena.verbs.WorkCompletion.Kind;
import dev.verbena.verbs.WorkCompletion.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/// The data path, through the ordinary and the extended calls.
@ParameterizedClass(name = "extended: {0}")
@ValueSource(booleans = {false, true})
class QueuesOnRxe {
    private static final MemorySegment TEXT = MemorySegment.ofArray("0123456789".getBytes(US_ASCII));

    @Parameter
    boolean extended;

    final VerbsDevice device = Verbs.open("rxe0");
    final ProtectionDomain domain = device.openProtectionDomain();
    End a;
    End b;

    @AfterEach
    void close() {
        device.close();
    }

    private void connect(QueuePair.Type type, int notReadyRetries, UnaryOperator<QueuePair.Builder> receiver) {
        a = End.open(domain, type, extended, options -> options);
        b = End.open(domain, type, extended, receiver);
        a.connect(b, notReadyRetries);
        b.connect(a, notReadyRetries);
        a.memory.segment().copyFrom(TEXT);
    }

    private void connect(QueuePair.Type type) {
        connect(type, 7, options -> options);
    }

    @ParameterizedTest
    @EnumSource(names = {"RC", "UC"})
    void oneBatchSendsAndWritesWithListsInlineDataAndImmediates(QueuePair.Type type) {
        connect(type);
        assertThat(b.pair.receives()
                        .receive(1)
                        .buffer(b.memory, 0, 2)
                        .buffer(b.memory, 10, 100)
                        .receive(2)
                        .buffer(b.memory, 20, 9)
                        .receive(3)
                        .post())
                .isTrue();
        assertThat(a.pair.sends()
                        .send(1)
                        .buffer(a.memory, 5, 3)
                        .buffer(a.memory, 0, 2)
                        .unsignaled()
                        .send(2)
                        .inline(TEXT, 8, 2)
                        .inline(TEXT, 1, 1)
                        .immediate(0x01020304)
                        .unsignaled()
                        .write(3, b.memory.remote(), 30)
                        .inline(TEXT, 0, 4)
                        .unsignaled()
                        .write(4, b.memory.remote(), 34)
                        .buffer(a.memory, 7, 3)
                        .immediate(-5)
                        .post())
                .isTrue();
        assertThat(a.success()).extracting(End.Done::token, End.Done::kind).containsExactly(4L, Kind.WRITE);
        assertThat(List.of(b.success(), b.success()))
                .containsExactly(
                        new End.Done(1, Status.SUCCESS, Kind.RECEIVE, 5, null, ""),
                        new End.Done(2, Status.SUCCESS, Kind.RECEIVE, 3, 0x01020304, ""));
        assertThat(b.success()).extracting(End.Done::kind, End.Done::immediate).containsExactly(Kind.RECEIVE_WRITE, -5);
        assertThat(LongStream.of(0, 10, 20, 30).mapToObj(b.memory.segment()::getString))
                .containsExactly("56", "701", "891", "0123789");
    }

    @Test
    void readsAndAtomicsReachRemoteMemory() {
        connect(QueuePair.Type.RC);
        RemoteBuffer remote = b.memory.remote();
        b.memory.segment().set(JAVA_LONG, 64, 40);
        a.pair.sends()
                .fetchAndAdd(1, remote, 64, 2, a.memory, 104)
                .compareAndSwap(2, remote, 64, 42, -1, a.memory, 112)
                .read(3, remote, 64)
                .buffer(a.memory, 120, 3)
                .buffer(a.memory, 123, 5)
                .fenced()
                .post();
        assertThat(Stream.generate(a::success).limit(3).map(End.Done::kind))
                .containsExactly(Kind.FETCH_AND_ADD, Kind.COMPARE_AND_SWAP, Kind.READ);
        assertThat(a.memory.segment().asSlice(104, 24).toArray(JAVA_LONG)).containsExactly(40, 42, -1);
    }

    @Test
    void everyOpcodeWorksWithOneBuffer() {
        connect(QueuePair.Type.RC);
        RemoteBuffer remote = b.memory.remote();
        b.pair.receives().receive(1).buffer(b.memory, 100, 8).receive(2).post();
        a.pair.sends()
                .send(1)
                .buffer(a.memory, 0, 2)
                .write(2, remote, 102)
                .buffer(a.memory, 2, 2)
                .immediate(9)
                .fetchAndAdd(3, remote, 64, 2, a.memory, 104)
                .compareAndSwap(4, remote, 64, 2, -1, a.memory, 112)
                .read(5, remote, 64)
                .buffer(a.memory, 120, 8)
                .fenced()
                .post();
        assertThat(Stream.generate(a::success).limit(5).map(End.Done::token)).containsExactly(1L, 2L, 3L, 4L, 5L);
        assertThat(a.memory.segment().asSlice(104, 24).toArray(JAVA_LONG)).containsExactly(0, 2, -1);
        assertThat(Stream.generate(b::success).limit(2).map(End.Done::immediate))
                .containsExactly(null, 9);
        assertThat(b.memory.segment().getString(100)).isEqualTo("0123");
    }

    @Test
    void peersAddressARegionFromItsIova() {
        connect(QueuePair.Type.RC);
        MemorySegment memory = Arena.ofAuto().allocate(4096, 4096);
        RemoteBuffer remote =
                domain.register(memory, 1L << 40, MemoryAccess.REMOTE_WRITE).remote();
        assertThat(remote.address()).isEqualTo(1L << 40);
        System.gc();
        a.pair.sends().write(1, remote, 8).buffer(a.memory, 0, 10).post();
        a.success();
        assertThat(memory.getString(8)).isEqualTo("0123456789");
    }

    @Test
    void aDatagramIsAnsweredThroughAHandleMadeFromItsCompletion() {
        connect(QueuePair.Type.UD);
        a.pair.receives().receive(1).buffer(a.memory, 100, 100).post();
        b.pair.receives().receive(2).buffer(b.memory, 0, 100).post();
        a.pair.sends()
                .send(3, domain.openAddressHandle(End.SELF), b.pair.number(), End.QUEUE_KEY)
                .buffer(a.memory, 0, 4)
                .unsignaled()
                .post();
        assertThat(b.queue.await(End.LONG, received -> {
                    assertThat(received.length()).isEqualTo(WorkCompletion.UD_HEADER_SIZE + 4);
                    AddressPath back = received.replyPath(1, b.memory.segment());
                    assertThat(back.gid()).contains(Gid.of(Guest.IPV4));
                    assertThatThrownBy(() -> received.replyPath(257, b.memory.segment()))
                            .hasMessageContaining("from 1 to 255");
                    b.pair.sends()
                            .send(4, domain.openAddressHandle(back), received.sourceQueuePairNumber(), End.QUEUE_KEY)
                            .inline(TEXT, 7, 3)
                            .post();
                }))
                .isPositive();
        assertThat(a.success().token()).isEqualTo(1);
        assertThat(a.memory.segment().getString(100L + WorkCompletion.UD_HEADER_SIZE))
                .isEqualTo("789");
    }

    @Test
    void aSharedQueueReceivesAndABurstLargerThanOnePollIsDrained() {
        SharedReceiveQueue shared = domain.openSharedReceiveQueue(100, 1);
        connect(QueuePair.Type.RC, 7, options -> options.receiveQueue(shared));
        assertThatThrownBy(b.pair::receives).hasMessageContaining("shared receive queue");
        assertThat(b.queue.arm(false)).isTrue();
        for (int i = 0; i < 64; i++) {
            assertThat(shared.receives().receive(i).buffer(b.memory, i, 1).post()
                            && a.pair.sends().send(i).post())
                    .isTrue();
        }
        IntStream.range(0, 64).forEach(_ -> a.success());
        assertThat(Stream.generate(b::success).limit(64).map(End.Done::token))
                .isEqualTo(LongStream.range(0, 64).boxed().toList());
    }

    @Test
    void numberedRoundTripsArriveOnceInOrderAndAllocateNothing() {
        connect(QueuePair.Type.RC);
        long[] next = {0};
        CompletionHandler checker = completion -> {
            completion.requireSuccess();
            if (completion.kind() == Kind.RECEIVE && completion.immediate() != next[0]++) {
                throw new AssertionError("out of order at " + next[0]);
            }
        };
        Runnable trips = () -> {
            for (int i = 0; i < 1000; i++) {
                End from = i % 2 == 0 ? a : b;
                End to = i % 2 == 0 ? b : a;
                long number = next[0];
                to.pair.receives().receive(0).buffer(to.memory, 0, 8).post();
                from.pair
                        .sends()
                        .send(0)
                        .inline(TEXT, 0, 8)
                        .immediate((int) number)
                        .post();
                for (long start = System.nanoTime(); next[0] == number; to.queue.poll(checker)) {
                    if (System.nanoTime() - start > End.LONG.toNanos()) {
                        throw new AssertionError("message " + number + " was lost");
                    }
                }
            }
        };
        IntStream.range(0, extended ? 1 : 20).forEach(_ -> trips.run());
        assertThat(Allocations.onceWarm(trips)).isZero();
    }

    @Test
    void aSendThatOutrunsItsReceiveFailsByNameOrWaits() throws InterruptedException {
        connect(QueuePair.Type.RC, 0, options -> options);
        a.pair.sends().send(1).post();
        assertThat(a.next()).satisfies(done -> {
            assertThat(done.status()).isEqualTo(Status.RECEIVER_NOT_READY);
            assertThat(done.text()).contains("RNR retry counter exceeded", "post first");
        });
        connect(QueuePair.Type.RC);
        a.pair.sends().send(2).post();
        Thread.sleep(100);
        b.pair.receives().receive(3).post();
        assertThat(a.success().token()).isEqualTo(2);
    }

    @Test
    void aClosedRegionIsOutOfReachAndTheErrorStateFlushes() {
        connect(QueuePair.Type.RC);
        RemoteBuffer stale = b.memory.remote();
        b.memory.close();
        a.pair.receives().receive(9).post();
        a.pair.sends().write(1, stale, 0).buffer(a.memory, 0, 8).post();
        assertThat(a.next().status()).isEqualTo(Status.REMOTE_ACCESS_ERROR);
        a.pair.modify(QueuePairAttributes.to(QueuePair.State.ERROR));
        assertThat(a.next()).extracting(End.Done::token, End.Done::status).containsExactly(9L, Status.FLUSHED);
    }

    @Test
    void aFullQueueKeepsWhatDidNotFit() {
        connect(QueuePair.Type.RC);
        ReceiveBatch batch = b.pair.receives();
        int posted = 0;
        while (batch.receive(posted++).receive(posted++).post()) {
            assertThat(posted).isLessThan(1000);
        }
        assertThat(batch.size()).isBetween(1, 2);
        a.pair.sends().send(0).send(0).post();
        assertThat(List.of(b.success().token(), b.success().token())).containsExactly(0L, 1L);
        assertThat(batch.post()).isTrue();
    }

    @Test
    void aBatchLargerThanTheQueueIsPostedInParts() {
        connect(QueuePair.Type.RC, 7, options -> options.sendQueue(4, 1));
        SendBatch batch = b.pair.sends();
        IntStream.range(0, 20)
                .forEach(token -> batch.write(token, a.memory.remote(), 0).buffer(b.memory, 0, 8));

        for (int token = 0; token < 20; token++) {
            batch.post();
            assertThat(20 - batch.size()).as("requests posted").isGreaterThan(token);
            assertThat(b.success().token()).isEqualTo(token);
        }
    }

    @Test
    void aSendBeforeTheQueuePairIsReadyIsRefusedAndNeverSent() {
        a = End.open(domain, QueuePair.Type.RC, extended, options -> options);
        SendBatch batch = a.pair.sends().write(1, a.memory.remote(), 8).buffer(a.memory, 0, 8);

        assertThatThrownBy(batch::post).hasMessageContaining("first 0 requests were posted");

        a.connect(a, 7);
        batch.write(2, a.memory.remote(), 8).buffer(a.memory, 0, 8).post();
        assertThat(a.success().token()).isEqualTo(2);
    }

    @Test
    void onlyASolicitedMessageWakesAQueueArmedForThose() {
        connect(QueuePair.Type.RC);
        b.pair.receives().receive(1).receive(2).post();
        assertThat(b.queue.arm(true)).isTrue();
        a.pair.sends().send(1).post();
        a.success();
        assertThat(b.channel.await(Duration.ofMillis(100))).isNull();
        a.pair.sends().send(2).solicited().post();
        assertThat(b.channel.await(End.LONG)).isSameAs(b.queue);
        assertThat(b.queue.arm(false)).as("completions wait").isFalse();
    }
}
