package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Allocations;
import dev.verbena.lab.ModelControl;
import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.CompletionChannel;
import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.Ece;
import dev.verbena.verbs.Gid;
import dev.verbena.verbs.GidEntry;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.SendBatch;
import dev.verbena.verbs.SharedReceiveQueue;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// The lives of DEVX queues: states, sharing, threads and failures.
class QueuesOnModel extends OnModel {
    @Test
    void aQueryGivesBackWhatAVerbsQueuePairsDoes() {
        List<String> answers = new ArrayList<>();
        for (boolean direct : new boolean[] {true, false}) {
            End end = new End(domain(direct)).open(QueuePair.Type.RC);
            end.pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                    .path(path(end.domain.device()))
                    .mtu(2048)
                    .peerNumber(77)
                    .receiveSequence(5)
                    .incomingReads(8)
                    .notReadyTimer(9));
            end.pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                    .sendSequence(6)
                    .outgoingReads(2)
                    .ackTimeout(11)
                    .retries(3)
                    .notReadyRetries(4));
            end.pair.modify(QueuePairAttributes.to(State.READY_TO_SEND).notReadyTimer(10));
            answers.add(end.pair.query() + " "
                    + end.pair.query().path().orElseThrow().gid());
        }

        assertThat(answers.getFirst())
                .isEqualTo(answers.getLast())
                .contains("mtu 2048", "notReadyTimer 10", "outgoingReads 2");
    }

    @Test
    void misuseIsExplained() {
        End end = new End(domain(true));
        end.pair = end.domain.queuePair(QueuePair.Type.RC, end.queue).open();

        assertThatThrownBy(() -> end.write(1).post()).hasMessageContaining("check the queue pair's state");
        assertThatThrownBy(() -> end.receive(1, 0, 8)).hasMessageContaining("check the queue pair's state");
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> end.pair.modify(QueuePairAttributes.to(State.INIT).port(1)))
                .withMessageContaining("missing: [partitionIndex, access]");
        assertThatThrownBy(() -> end.queue.resize(500)).hasMessageContaining("cannot be resized");
        assertThatThrownBy(() -> end.domain
                        .queuePair(QueuePair.Type.RC, end.queue)
                        .inlineSize(2000)
                        .open())
                .hasMessageContaining("less inline data");
        assertThatThrownBy(() -> end.domain
                        .queuePair(QueuePair.Type.RC, end.queue)
                        .sendQueue(30_000, 20)
                        .open())
                .hasMessageContaining("fewer requests");
        end.init().toItself();
        assertThatThrownBy(() -> end.pair.modify(QueuePairAttributes.to(State.SEND_QUEUE_DRAINED)))
                .hasMessageContaining("cannot be drained");
        end.queue.close();
        assertThatIllegalStateException().isThrownBy(() -> end.write(1).post()).withMessage("the queue pair is closed");
    }

    @Test
    void aPathOnRoceNeedsAGidThatCanBeResolved() {
        assumeTrue(ModelControl.isRoce());
        End end = new End(domain(true)).open(QueuePair.Type.UC);
        Consumer<AddressPath> connect = path -> end.pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .path(path)
                .mtu(1024)
                .peerNumber(1)
                .receiveSequence(0));

        assertThatThrownBy(() -> connect.accept(AddressPath.toLid(1, 1))).hasMessageContaining("AddressPath.toGid");
        assertThatThrownBy(() -> connect.accept(AddressPath.toGid(1, 3, Gid.of(InetAddress.ofLiteral("192.0.2.200")))))
                .hasMessageContaining("MAC address could not be found");
    }

    @Test
    void everyKindOfGidCarriesTraffic() {
        ProtectionDomain domain = domain(true);
        for (GidEntry entry : domain.device().gids(1)) {
            End end = new End(domain).open(QueuePair.Type.RC);
            AddressPath path = AddressPath.toGid(1, entry.index(), entry.gid())
                    .withLid(domain.device().port(1).lid())
                    .withTrafficClass(104)
                    .withFlowLabel(9);
            end.pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                    .path(path)
                    .mtu(1024)
                    .peerNumber(end.pair.number())
                    .receiveSequence(0)
                    .incomingReads(1)
                    .notReadyTimer(1));
            end.pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                    .sendSequence(0)
                    .outgoingReads(1)
                    .ackTimeout(12)
                    .retries(1)
                    .notReadyRetries(0));

            end.write(1).post();

            assertThat(end.success().token()).isOne();
        }
    }

    @Test
    void eceOptionsAreNarrowedAsForAVerbsQueuePair() {
        List<Ece> accepted = new ArrayList<>();
        for (boolean direct : new boolean[] {true, false}) {
            End end = new End(domain(direct)).open(QueuePair.Type.RC);
            accepted.add(end.pair.ece());
            end.pair.setEce(new Ece(0x15b3, 0x1000_00f3));
            end.toItself();
            accepted.add(end.pair.ece());
            assertThatThrownBy(() -> end.pair.setEce(new Ece(1, 1))).isInstanceOf(VerbsException.class);
        }

        assertThat(accepted.subList(0, 2)).isEqualTo(accepted.subList(2, 4)).endsWith(new Ece(0x15b3, 0x1000_0003));
    }

    @Test
    void aSharedQueueTakesItsEntriesBackInAnyOrder() {
        ProtectionDomain domain = domain(true);
        SharedReceiveQueue shared = domain.openSharedReceiveQueue(7, 2);
        List<End> ends = Stream.generate(() -> new End(domain)
                        .open(
                                QueuePair.Type.RC,
                                builder -> builder.receiveQueue(shared).open())
                        .toItself())
                .limit(3)
                .toList();
        MemoryRegion landing = domain.allocate(8 * 2000, MemoryAccess.LOCAL_WRITE);
        Random random = new Random(7);
        ModelControl.pause(true);

        int posted = 0;
        for (long sent = 0; sent < 1000; ) {
            while (shared.receives()
                    .receive(posted)
                    .buffer(landing, 8L * posted, 8)
                    .post()) {
                posted++;
            }
            shared.receives().clear();
            assertThat(posted - sent).isEqualTo(7);
            for (int left = 1 + random.nextInt(7); left > 0; left--) {
                ends.get(random.nextInt(3))
                        .pair
                        .sends()
                        .send(-1)
                        .inline(MemorySegment.ofArray(new long[] {sent++}), 0, 8)
                        .post();
                ModelControl.step();
            }
            for (End end : random.nextBoolean() ? ends : ends.reversed()) {
                end.queue.poll(done -> assertThat(done.token() < 0
                                || landing.segment().getAtIndex(JAVA_LONG, done.token()) == done.token())
                        .isTrue());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void completionsFromBeforeAResetOrACloseAreDroppedAndTheirSharedEntriesFreed(boolean reset) {
        End end = new End(domain(true));
        SharedReceiveQueue shared = end.domain.openSharedReceiveQueue(3, 1);
        Function<QueuePair.Builder, QueuePair> opener =
                builder -> builder.receiveQueue(shared).open();
        end.open(QueuePair.Type.RC, opener).toItself();
        int number = end.pair.number();
        shared.receives().receive(1).receive(2).receive(3).post();
        end.pair.sends().send(4).send(5).send(6).post();
        ModelControl.step();

        if (reset) {
            end.pair.modify(QueuePairAttributes.to(State.RESET));
            end.init();
        } else {
            end.pair.close();
            end.open(QueuePair.Type.RC, opener);
        }
        end.toItself().write(7).post();

        assertThat(end.pair.number()).as("the number is used again").isEqualTo(number);
        assertThat(end.success().token()).isEqualTo(7);
        assertThat(shared.receives().receive(8).receive(9).receive(10).post()).isTrue();
    }

    @Test
    void oneThreadPostsWhileAnotherPolls() {
        End end = new End(domain(true)).open(QueuePair.Type.RC).toItself();
        int count = 5000;

        CompletableFuture<Void> poster = CompletableFuture.runAsync(() -> {
            for (int token = 0; token < count; token++) {
                for (SendBatch batch = end.write(token); !batch.post(); ) {
                    LockSupport.parkNanos(1000);
                }
            }
        });

        for (int token = 0; token < count; token++) {
            assertThat(end.success().token()).isEqualTo(token);
        }
        poster.join();
    }

    @Test
    void queuePairsBeyondTheBlueFlameRegistersShareADoorbell() {
        ProtectionDomain domain = domain(true);
        CompletionQueue queue = domain.device().completionQueue(255).open();
        List<End> ends = Stream.generate(
                        () -> new End(domain, queue).open(QueuePair.Type.RC).toItself())
                .limit(40)
                .toList();

        ends.forEach(end -> end.write(end.pair.number()).post());

        assertThat(ends.stream().map(_ -> (int) ends.getFirst().success().token()))
                .containsExactlyInAnyOrderElementsOf(
                        ends.stream().map(end -> end.pair.number()).toList());
        assertThat(ends.stream()
                        .map(end ->
                                Mlx5Device.of(domain.device()).ringsOf(end.pair).doorbellAddress())
                        .distinct()
                        .count())
                .isLessThanOrEqualTo(33);
    }

    @ParameterizedTest
    @ValueSource(ints = {0x01, 0x02, 0x04, 0x06, 0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x22, 0x77})
    void aSyndromeGivesTheStatusThatLibmlx5Gives(int syndrome) {
        List<Integer> statuses = new ArrayList<>();
        for (boolean direct : new boolean[] {true, false}) {
            End end = new End(domain(direct)).open(QueuePair.Type.RC).toItself();
            ModelControl.failEntry(1, syndrome);
            end.write(1).post();
            end.queue.await(End.LONG, done -> statuses.add(done.statusCode()));
        }

        assertThat(statuses).hasSize(2).containsOnly(statuses.getLast()).doesNotContain(0);
    }

    @Test
    void nothingLeaksWhicheverCallIsRefused() {
        ProtectionDomain domain = domain(true);
        int before = ModelControl.objects();
        List<String> errors = new ArrayList<>();

        int refusals = ModelControl.refuseEachCallInTurn(() -> {
            try (CompletionChannel channel = domain.device().openCompletionChannel();
                    SharedReceiveQueue shared = domain.openSharedReceiveQueue(8, 1);
                    CompletionQueue queue =
                            domain.device().completionQueue(8).channel(channel).open()) {
                End end = new End(domain, queue);
                try (var _ = end.memory) {
                    end.open(
                                    QueuePair.Type.RC,
                                    builder -> builder.receiveQueue(shared).open())
                            .toItself();
                }
            } catch (VerbsException e) {
                errors.add(e.getMessage());
            }
            assertThat(ModelControl.objects()).isEqualTo(before);
        });

        assertThat(refusals).isGreaterThan(11);
        for (String command :
                List.of("CREATE_RMP", "CREATE_CQ", "CREATE_QP", "RST2INIT_QP", "INIT2RTR_QP", "RTR2RTS_QP")) {
            assertThat(errors)
                    .anyMatch(error -> error.startsWith("the firmware refused " + command
                            + " with status 'no resources' (0xf) and syndrome 0x00000bad"));
        }
    }

    @Test
    void postingPollingAndSleepingMakeNoGarbage() {
        ProtectionDomain domain = domain(true);
        CompletionChannel channel = domain.device().openCompletionChannel();
        End end = new End(
                        domain,
                        domain.device().completionQueue(255).channel(channel).open())
                .open(QueuePair.Type.RC)
                .toItself();
        RemoteBuffer remote = end.memory.remote();
        CompletionHandler check = WorkCompletion::requireSuccess;

        assertThat(Allocations.onceWarm(() -> {
                    for (int i = 0; i < 100; i++) {
                        end.pair.receives().receive(1).buffer(end.memory, 0, 64).post();
                        end.pair
                                .sends()
                                .write(2, remote, 8)
                                .buffer(end.memory, 0, 8)
                                .send(3)
                                .inline(end.memory.segment(), 0, 40)
                                .post();
                        for (int left = 3; left > 0; ) {
                            left -= end.queue.await(End.LONG, check);
                        }
                    }
                }))
                .isZero();
    }
}
