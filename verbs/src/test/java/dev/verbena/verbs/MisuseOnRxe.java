package dev.verbena.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.verbena.lab.Guest;
import dev.verbena.verbs.QueuePair.State;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MisuseOnRxe {
    VerbsDevice device = Verbs.open("rxe0");
    ProtectionDomain domain = device.openProtectionDomain();
    End end = End.open(domain, QueuePair.Type.RC, false, options -> options);

    @AfterEach
    void close() {
        device.close();
    }

    @Test
    void aRefusedStateChangeNamesItsAttributes() {
        assertThatThrownBy(() -> end.pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                        .path(End.SELF)
                        .mtu(1024)
                        .peerNumber(1)
                        .retries(3)))
                .hasMessage(
                        "a queue pair of type RC cannot go from INIT to READY_TO_RECEIVE; missing: [receiveSequence, incomingReads, notReadyTimer]; not allowed: [retries]");
        assertThatThrownBy(() -> end.pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)))
                .hasMessageContaining("the order is");
        assertThatThrownBy(() -> end.pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                        .path(AddressPath.toLid(1, 1))
                        .mtu(1024)
                        .peerNumber(1)
                        .receiveSequence(0)
                        .incomingReads(1)
                        .notReadyTimer(1)))
                .hasMessageContaining("the path has a GID on RoCE");
        end.connect(end, 5);
        QueuePairAttributes now = end.pair.query();
        assertThat(now.state()).isEqualTo(State.READY_TO_SEND);
        assertThat(now.get(QueuePairAttributes.Attribute.MTU)).hasValue(1024);
        assertThat(now.get(QueuePairAttributes.Attribute.NOT_READY_RETRIES)).hasValue(5);
        assertThat(now.path().flatMap(AddressPath::gid)).contains(Gid.of(Guest.IPV4));
    }

    @Test
    void aBadRequestThrowsAndIsNotPosted() {
        SendBatch sends = end.pair.sends();
        RemoteBuffer remote = end.memory.remote();
        MemoryRegion readOnly = domain.allocate(8);
        MemoryRegion foreign = device.openProtectionDomain().allocate(8);
        Map<String, Runnable> mistakes = Map.of(
                "out of bounds", () -> sends.send(0).buffer(end.memory, 1, 1 << 16),
                "past the remote buffer",
                        () -> sends.write(0, remote, (1 << 16) - 1).buffer(end.memory, 0, 2),
                "LOCAL_WRITE", () -> sends.read(0, remote, 0).buffer(readOnly, 0, 8),
                "another protection domain", () -> sends.send(0).buffer(foreign, 0, 8),
                "at most 3 buffers",
                        () -> sends.send(0)
                                .buffer(readOnly, 0, 1)
                                .buffer(readOnly, 0, 1)
                                .buffer(readOnly, 0, 1)
                                .buffer(readOnly, 0, 1),
                "bytes of it", () -> sends.send(0).inline(end.memory.segment(), 0, 5000),
                "aligned", () -> sends.fetchAndAdd(0, remote, 4, 1, end.memory, 0),
                "only a send or a write", () -> sends.read(0, remote, 0).immediate(1),
                "type RC", () -> sends.send(0, domain.openAddressHandle(End.SELF), 1, 1),
                "begin one first", sends::unsignaled);
        mistakes.forEach((complaint, mistake) -> {
            assertThatThrownBy(mistake::run).hasMessageContaining(complaint);
            assertThat(sends.size()).as(complaint).isZero();
        });
        assertThatThrownBy(() -> device.completionQueue(Integer.MAX_VALUE).open())
                .hasMessageContaining("from 1 to 32767");
        assertThatThrownBy(() -> device.completionQueue(1).vector(1000)).hasMessageContaining("a vector must be");
    }

    @Test
    void objectsCloseInAnyOrderAndThenThrow() {
        Random random = new Random(1);
        int descriptors = new File("/proc/self/fd").list().length;
        for (int round = 0; round < 10; round++) {
            List<Runnable> closers = new ArrayList<>(List.of(
                    device::close,
                    domain::close,
                    end.queue::close,
                    end.channel::close,
                    end.pair::close,
                    end.pair::close,
                    end.memory::close));
            Collections.shuffle(closers, random);
            closers.forEach(Runnable::run);
            Stream.<Runnable>of(
                            () -> end.pair.sends().send(0).post(),
                            () -> end.pair.receives().receive(0).buffer(end.memory, 0, 1),
                            () -> end.queue.poll(end),
                            () -> end.channel.await(Duration.ZERO),
                            () -> domain.allocate(1),
                            end.pair::query,
                            device::attributes)
                    .forEach(use -> assertThatThrownBy(use::run).isInstanceOf(IllegalStateException.class));
            device = Verbs.open("rxe0");
            domain = device.openProtectionDomain();
            end = End.open(domain, QueuePair.Type.RC, false, options -> options);
        }
        assertThat(new File("/proc/self/fd").list()).hasSizeLessThanOrEqualTo(descriptors);
    }

    @Test
    void takenAndUntakenEventsNeverBlockClosing() {
        CompletionQueue second = device.completionQueue(8).channel(end.channel).open();
        QueuePair pair = domain.queuePair(QueuePair.Type.UD, end.queue)
                .receiveCompletions(second)
                .open();
        pair.modify(QueuePairAttributes.to(State.INIT).port(1).partitionIndex(0).queueKey(1));
        pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE));
        pair.modify(QueuePairAttributes.to(State.READY_TO_SEND).sendSequence(0));
        assertThat(end.queue.arm(false) && second.arm(false)).isTrue();
        pair.receives().receive(0).buffer(end.memory, 0, 64).post();
        pair.sends()
                .send(0, domain.openAddressHandle(End.SELF), pair.number(), 1)
                .post();
        CompletionQueue ready = end.channel.await(End.LONG);
        assertThatThrownBy(() -> ready.poll(_ -> {
                    throw new ArithmeticException();
                }))
                .isInstanceOf(ArithmeticException.class);
        second.resize(500);
        assertThat(second.size()).isGreaterThanOrEqualTo(500);
        second.close();
        end.queue.close();
        assertThatThrownBy(pair::query).hasMessage("the queue pair is closed");
    }

    @Test
    void waitsAreWokenAndLeaveTheirCarriersFree() throws InterruptedException {
        assertThat(end.channel.await(Duration.ofMillis(20))).isNull();
        device.wakeUp();
        assertThat(device.awaitEvent(Duration.ofDays(1))).isNull();
        List<CompletionChannel> channels =
                Stream.generate(device::openCompletionChannel).limit(8).toList();
        List<Thread> waiters = channels.stream()
                .map(channel -> Thread.ofVirtual().start(() -> channel.await(Duration.ofDays(1))))
                .toList();
        Thread.sleep(500);
        Thread.ofVirtual().start(() -> {
            channels.getFirst().wakeUp();
            waiters.get(1).interrupt();
            channels.subList(2, 8).forEach(CompletionChannel::close);
        });
        for (Thread waiter : waiters) {
            assertThat(waiter.join(End.LONG)).isTrue();
        }
    }

    @Test
    void whatRxeLacksIsReportedAsNotSupported() {
        Stream.<Runnable>of(
                        end.pair::ece,
                        () -> end.pair.setEce(new Ece(1, 1)),
                        () -> domain.registerDmabuf(0, 0, 4096, 0),
                        () -> device.completionQueue(1).timestamps().open())
                .forEach(use -> assertThat(catchThrowableOfType(VerbsException.class, use::run))
                        .matches(VerbsException::isNotSupported));
    }
}
