package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.SendBatch;
import dev.verbena.verbs.WorkCompletion;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/// One queue pair, with its queue and memory, and a record of its completions.
final class End implements CompletionHandler {
    record Done(
            long token,
            WorkCompletion.Status status,
            WorkCompletion.Kind kind,
            long length,
            Integer immediate,
            int source) {}

    static final Duration LONG = Duration.ofSeconds(20);
    static final int QUEUE_KEY = 0x1234;

    final ProtectionDomain domain;
    final CompletionQueue queue;
    final MemoryRegion memory;
    final Queue<Done> done = new ArrayDeque<>();
    QueuePair pair;

    End(ProtectionDomain domain, CompletionQueue queue) {
        this.domain = domain;
        this.queue = queue;
        memory = domain.allocate(
                1 << 16, MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE, MemoryAccess.REMOTE_ATOMIC);
    }

    End(ProtectionDomain domain) {
        this(
                domain,
                domain.device()
                        .completionQueue(255)
                        .channel(domain.device().openCompletionChannel())
                        .open());
    }

    /// Opens a queue pair, and takes it to `INIT`.
    End open(QueuePair.Type type, Function<QueuePair.Builder, QueuePair> opener) {
        pair = opener.apply(domain.queuePair(type, queue)
                .sendQueue(32, 3)
                .receiveQueue(32, 3)
                .inlineSize(200));
        return init();
    }

    End open(QueuePair.Type type) {
        return open(type, QueuePair.Builder::open);
    }

    End init() {
        QueuePairAttributes init = QueuePairAttributes.to(State.INIT).port(1).partitionIndex(0);
        pair.modify(
                pair.type() == QueuePair.Type.UD
                        ? init.queueKey(QUEUE_KEY)
                        : init.access(MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE, MemoryAccess.REMOTE_ATOMIC));
        return this;
    }

    End connect(End peer) {
        QueuePairAttributes receive = QueuePairAttributes.to(State.READY_TO_RECEIVE);
        QueuePairAttributes send = QueuePairAttributes.to(State.READY_TO_SEND).sendSequence(pair.number() * 3);
        if (pair.type() != QueuePair.Type.UD) {
            receive.path(OnModel.path(peer.domain.device()))
                    .mtu(1024)
                    .peerNumber(peer.pair.number())
                    .receiveSequence(peer.pair.number() * 3);
        }
        if (pair.type() == QueuePair.Type.RC) {
            receive.incomingReads(4).notReadyTimer(12);
            send.outgoingReads(4).ackTimeout(18).retries(7).notReadyRetries(7);
        }
        pair.modify(receive);
        pair.modify(send);
        return this;
    }

    End toItself() {
        return connect(this);
    }

    void receive(long token, long offset, long length) {
        assertThat(pair.receives().receive(token).buffer(memory, offset, length).post())
                .isTrue();
    }

    /// Begins a write of its own first word to its second.
    SendBatch write(long token) {
        return pair.sends().write(token, memory.remote(), 8).buffer(memory, 0, 8);
    }

    Done next() {
        for (long end = System.nanoTime() + LONG.toNanos(); done.isEmpty(); LockSupport.parkNanos(1000)) {
            queue.poll(this);
            assertThat(System.nanoTime() - end)
                    .as("time spent past the deadline for a completion")
                    .isNegative();
        }
        return done.remove();
    }

    Done success() {
        Done next = next();
        assertThat(next.status()).isEqualTo(WorkCompletion.Status.SUCCESS);
        return next;
    }

    byte[] bytes(long offset, long length) {
        return memory.segment().asSlice(offset, length).toArray(JAVA_BYTE);
    }

    @Override
    public void onCompletion(WorkCompletion completion) {
        done.add(new Done(
                completion.token(),
                completion.status(),
                completion.kind(),
                completion.length(),
                completion.hasImmediate() ? completion.immediate() : null,
                completion.sourceQueuePairNumber()));
    }
}
