package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.verbena.lab.ModelControl;
import dev.verbena.verbs.AddressHandle;
import dev.verbena.verbs.CompletionChannel;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.WorkCompletion;
import dev.verbena.verbs.WorkCompletion.Kind;
import dev.verbena.verbs.WorkCompletion.Status;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/// The same program on both kinds of queue, each as the peer of the other, across two adapters.
@ParameterizedClass
@CsvSource({"true, true", "true, false", "false, true"})
class DataPathOnModel extends OnModel {
    @Parameter(0)
    boolean directSender;

    @Parameter(1)
    boolean directReceiver;

    private End sender;
    private End receiver;

    private void connect(QueuePair.Type type) {
        connect(type, QueuePair.Builder::open);
    }

    private void connect(QueuePair.Type type, Function<QueuePair.Builder, QueuePair> receiving) {
        sender = new End(domain(directSender)).open(type);
        receiver = new End(open("mlx5_2", directReceiver).openProtectionDomain());
        receiver.open(type, receiving).connect(sender);
        sender.connect(receiver);
        byte[] noise = new byte[1 << 16];
        new Random(1).nextBytes(noise);
        sender.memory.segment().copyFrom(MemorySegment.ofArray(noise));
    }

    @ParameterizedTest
    @EnumSource(names = {"RC", "UC"})
    void sendsGatherAndScatterWithImmediateAndInlineData(QueuePair.Type type) {
        connect(type);
        receiver.pair
                .receives()
                .receive(1)
                .buffer(receiver.memory, 0, 10)
                .buffer(receiver.memory, 100, 9000)
                .post();
        sender.pair
                .sends()
                .send(2)
                .buffer(sender.memory, 0, 4)
                .buffer(sender.memory, 4, 96)
                .buffer(sender.memory, 100, 5000)
                .immediate(-7)
                .post();

        assertThat(sender.success()).extracting(End.Done::token, End.Done::kind).containsExactly(2L, Kind.SEND);
        assertThat(receiver.success())
                .extracting(End.Done::token, End.Done::kind, End.Done::length, End.Done::immediate)
                .containsExactly(1L, Kind.RECEIVE, 5100L, -7);
        assertThat(receiver.bytes(0, 10)).isEqualTo(sender.bytes(0, 10));
        assertThat(receiver.bytes(100, 5090)).isEqualTo(sender.bytes(10, 5090));

        for (int length = 0; length <= sender.pair.inlineSize(); length++) {
            receiver.receive(length, 0, 1000);
            sender.pair
                    .sends()
                    .send(length)
                    .inline(sender.memory.segment(), length, length)
                    .post();
            assertThat(sender.success().token()).isEqualTo(length);
            assertThat(receiver.success())
                    .extracting(End.Done::length, End.Done::immediate)
                    .containsExactly((long) length, null);
            assertThat(receiver.bytes(0, length)).isEqualTo(sender.bytes(length, length));
        }
    }

    @Test
    void aBatchOfWritesReadsAndAtomicsNeedsNoReceiveQueue() {
        connect(QueuePair.Type.RC, builder -> builder.noReceiveQueue().open());
        RemoteBuffer there = receiver.memory.remote();
        byte[] written = sender.bytes(0, 3000);

        sender.pair
                .sends()
                .write(1, there, 1000)
                .buffer(sender.memory, 0, 3000)
                .unsignaled()
                .read(2, there, 1000)
                .buffer(sender.memory, 10_000, 3000)
                .fetchAndAdd(3, there, 8, 40, sender.memory, 20_000)
                .compareAndSwap(4, there, 8, 40, 42, sender.memory, 20_008)
                .fenced()
                .post();

        assertThat(List.of(sender.success(), sender.success(), sender.success()))
                .extracting(done -> done.token() + " " + done.kind())
                .containsExactly("2 READ", "3 FETCH_AND_ADD", "4 COMPARE_AND_SWAP");
        assertThat(sender.bytes(10_000, 3000)).isEqualTo(written);
        assertThat(sender.memory.segment().asSlice(20_000, 16).toArray(JAVA_LONG))
                .containsExactly(0, 40);
        assertThat(receiver.memory.segment().get(JAVA_LONG, 8)).isEqualTo(42);
        assertThatIllegalStateException().isThrownBy(receiver.pair::receives).withMessageContaining("no receive queue");
    }

    @Test
    void aWriteWithImmediateDataUsesUpAReceive() {
        connect(QueuePair.Type.UC);
        receiver.pair.receives().receive(5).post();

        sender.pair
                .sends()
                .write(6, receiver.memory.remote(), 64)
                .inline(sender.memory.segment(), 0, 50)
                .immediate(9)
                .post();

        assertThat(sender.success().kind()).isEqualTo(Kind.WRITE);
        assertThat(receiver.success())
                .extracting(End.Done::token, End.Done::kind, End.Done::immediate)
                .containsExactly(5L, Kind.RECEIVE_WRITE, 9);
        assertThat(receiver.bytes(64, 50)).isEqualTo(sender.bytes(0, 50));
    }

    @Test
    void aDatagramCanBeAnswered() {
        connect(QueuePair.Type.UD);
        receiver.receive(1, 0, 1000);
        sender.receive(2, 30_000, 1000);
        AddressHandle there = sender.domain.openAddressHandle(path(receiver.domain.device()));

        sender.pair
                .sends()
                .send(3, there, receiver.pair.number(), End.QUEUE_KEY)
                .buffer(sender.memory, 0, 300)
                .post();
        sender.success();
        receiver.queue.await(End.LONG, arrival -> {
            assertThat(arrival.length()).isEqualTo(WorkCompletion.UD_HEADER_SIZE + 300);
            AddressHandle back = receiver.domain.openAddressHandle(arrival.replyPath(1, receiver.memory.segment()));
            receiver.pair
                    .sends()
                    .send(4, back, arrival.sourceQueuePairNumber(), End.QUEUE_KEY)
                    .inline(receiver.memory.segment(), 40, 100)
                    .post();
        });

        assertThat(sender.success().source()).isEqualTo(receiver.pair.number());
        assertThat(sender.bytes(30_040, 100)).isEqualTo(sender.bytes(0, 100));
    }

    @Test
    void aFullQueueKeepsWhatDidNotFit() {
        connect(QueuePair.Type.RC);
        ModelControl.pause(true);
        long posted = 0;
        while (sender.pair
                .sends()
                .write(posted, receiver.memory.remote(), 0)
                .buffer(sender.memory, 0, 8)
                .post()) {
            posted++;
        }
        ModelControl.pause(false);

        assertThat(posted).isBetween(32L, 64L);
        assertThat(sender.pair.sends().size()).isOne();
        for (long token = 0; token <= posted; token++) {
            assertThat(sender.success().token()).isEqualTo(token);
            sender.pair.sends().post();
        }
    }

    @Test
    void aRefusedAccessIsNamedAndTheRestAreFlushed() {
        connect(QueuePair.Type.RC);
        RemoteBuffer stale = receiver.memory.remote();
        receiver.memory.close();
        sender.receive(3, 0, 8);

        sender.pair
                .sends()
                .write(1, stale, 0)
                .buffer(sender.memory, 0, 8)
                .unsignaled()
                .write(2, stale, 0)
                .buffer(sender.memory, 0, 8)
                .post();

        assertThat(List.of(sender.next(), sender.next(), sender.next()))
                .extracting(done -> done.token() + " " + done.status())
                .containsExactlyInAnyOrder(
                        "1 " + Status.REMOTE_ACCESS_ERROR, "2 " + Status.FLUSHED, "3 " + Status.FLUSHED);
        assertThat(sender.pair.query().state()).isEqualTo(State.ERROR);
    }

    @Test
    void aSleeperIsWokenEachTimeAndOnlyBySolicitedMessagesIfItAsks() {
        connect(QueuePair.Type.RC);
        CompletionChannel channel = receiver.domain.device().openCompletionChannel();
        receiver = new End(
                        receiver.domain,
                        receiver.domain
                                .device()
                                .completionQueue(8)
                                .channel(channel)
                                .open())
                .open(QueuePair.Type.RC);
        sender.open(QueuePair.Type.RC).connect(receiver);
        receiver.connect(sender);

        // More rounds than the two bits that count events.
        for (int round = 0; round < 9; round++) {
            receiver.receive(1, 0, 8);
            receiver.receive(2, 0, 8);
            assertThat(receiver.queue.arm(true)).isTrue();
            sender.pair.sends().send(0).post();
            sender.success();
            assertThat(channel.await(Duration.ofMillis(5))).isNull();
            sender.pair.sends().send(0).solicited().post();
            sender.success();
            assertThat(channel.await(End.LONG)).isSameAs(receiver.queue);
            assertThat(List.of(receiver.success().token(), receiver.success().token()))
                    .containsExactly(1L, 2L);
        }
    }
}
