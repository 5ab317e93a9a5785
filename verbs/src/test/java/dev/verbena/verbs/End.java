package dev.verbena.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Guest;
import dev.verbena.verbs.QueuePair.State;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.UnaryOperator;

/// One queue pair on `rxe0`, with its queue and memory, and a record of its completions.
final class End implements CompletionHandler {
    record Done(
            long token,
            WorkCompletion.Status status,
            WorkCompletion.Kind kind,
            long length,
            Integer immediate,
            String text) {}

    static final Duration LONG = Duration.ofSeconds(20);
    static final int QUEUE_KEY = 0x1234;
    static final AddressPath SELF = AddressPath.toGid(1, 1, Gid.of(Guest.IPV4));

    final CompletionChannel channel;
    final CompletionQueue queue;
    final MemoryRegion memory;
    final Queue<Done> done = new ArrayDeque<>();
    QueuePair pair;

    End(ProtectionDomain domain, UnaryOperator<CompletionQueue.Builder> options) {
        channel = domain.device().openCompletionChannel();
        queue = options.apply(domain.device().completionQueue(256).channel(channel))
                .open();
        memory = domain.allocate(
                1 << 16, MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE, MemoryAccess.REMOTE_ATOMIC);
    }

    /// Opens a queue pair, and takes it to `INIT`.
    static End open(
            ProtectionDomain domain, QueuePair.Type type, boolean extended, UnaryOperator<QueuePair.Builder> options) {
        End end = new End(domain, queue -> extended ? queue.extended() : queue);
        QueuePair.Builder builder = domain.queuePair(type, end.queue)
                .sendQueue(100, 3)
                .receiveQueue(100, 3)
                .inlineSize(64);
        end.pair = options.apply(extended ? builder.extended() : builder).open();
        QueuePairAttributes init = QueuePairAttributes.to(State.INIT).port(1).partitionIndex(0);
        end.pair.modify(
                type == QueuePair.Type.UD
                        ? init.queueKey(QUEUE_KEY)
                        : init.access(MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE, MemoryAccess.REMOTE_ATOMIC));
        return end;
    }

    void connect(End peer, int notReadyRetries) {
        QueuePairAttributes receive = QueuePairAttributes.to(State.READY_TO_RECEIVE);
        QueuePairAttributes send = QueuePairAttributes.to(State.READY_TO_SEND).sendSequence(7);
        if (pair.type() != QueuePair.Type.UD) {
            receive.path(SELF).mtu(1024).peerNumber(peer.pair.number()).receiveSequence(7);
        }
        if (pair.type() == QueuePair.Type.RC) {
            receive.incomingReads(4).notReadyTimer(12);
            send.outgoingReads(4).ackTimeout(18).retries(7).notReadyRetries(notReadyRetries);
        }
        pair.modify(receive);
        pair.modify(send);
    }

    Done next() {
        if (done.isEmpty()) {
            assertThat(queue.await(LONG, this)).as("completions").isPositive();
        }
        return done.remove();
    }

    Done success() {
        Done next = next();
        assertThat(next.status()).as(next.text()).isEqualTo(WorkCompletion.Status.SUCCESS);
        return next;
    }

    @Override
    public void onCompletion(WorkCompletion completion) {
        done.add(new Done(
                completion.token(),
                completion.status(),
                completion.kind(),
                completion.length(),
                completion.hasImmediate() ? completion.immediate() : null,
                completion.isSuccess() ? "" : completion.toString()));
    }
}
