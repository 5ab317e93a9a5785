package dev.verbena.verbs;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Lifetime;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.RawQueuePair;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// A queue pair's options. Belongs to one thread.
public final class QueuePairBuilder {
    static final int MOST_BUFFERS = 1024;

    final ProtectionDomain domain;
    final QueuePair.Type type;
    final CompletionQueue sendCompletions;
    CompletionQueue receiveCompletions;

    @Nullable
    SharedReceiveQueue shared;

    int sendBuffers = 1;
    int receiveSize = 64;
    int receiveBuffers = 1;
    boolean extended;

    private int sendSize = 64;
    private int inlineSize;

    QueuePairBuilder(ProtectionDomain domain, QueuePair.Type type, CompletionQueue completions) {
        Calls.requireSame(domain.device, completions.device, "the completion queue is another device's");
        this.domain = domain;
        this.type = requireNonNull(type);
        sendCompletions = completions;
        receiveCompletions = completions;
    }

    /// Sets how many sends may be outstanding, 64 by default, and the longest scatter list of one.
    public QueuePairBuilder sendQueue(int size, int buffers) {
        sendSize = Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE);
        sendBuffers = Calls.inRange("a scatter list's length", buffers, 1, MOST_BUFFERS);
        return this;
    }

    /// Sets how many receives may be posted, 64 by default, and the longest scatter list of one.
    public QueuePairBuilder receiveQueue(int size, int buffers) {
        receiveSize = Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE);
        receiveBuffers = Calls.inRange("a scatter list's length", buffers, 1, MOST_BUFFERS);
        return this;
    }

    /// Takes receives from a shared queue, in place of one of its own.
    public QueuePairBuilder receiveQueue(SharedReceiveQueue queue) {
        Calls.requireSame(domain.device, queue.domain.device, "the shared receive queue is another device's");
        shared = queue;
        return this;
    }

    /// Leaves the receive queue out. The peer can then only read, write with no immediate data, and use atomics.
    public QueuePairBuilder noReceiveQueue() {
        shared = null;
        receiveSize = 0;
        return this;
    }

    /// Has receives complete on a queue of their own.
    public QueuePairBuilder receiveCompletions(CompletionQueue completions) {
        Calls.requireSame(domain.device, completions.device, "the completion queue is another device's");
        receiveCompletions = completions;
        return this;
    }

    /// Asks for room for [SendBatch#inline] data, none by default.
    public QueuePairBuilder inlineSize(int bytes) {
        inlineSize = Calls.inRange("an inline size", bytes, 0, 1 << 16);
        return this;
    }

    /// Makes it with `ibv_create_qp_ex`, and posts sends with the `ibv_wr_` calls on devices where they are safe.
    public QueuePairBuilder extended() {
        extended = true;
        return this;
    }

    /// Opens the queue pair, in state `RESET`.
    public QueuePair open() {
        return open(domain.device.provider::openQueuePair);
    }

    QueuePair open(Function<RawQueuePair.Options, RawQueuePair> maker) {
        List<Lifetime> parents = new ArrayList<>(List.of(domain.lifetime, sendCompletions.confined.lifetime));
        parents.add(receiveCompletions.confined.lifetime);
        if (shared != null) {
            parents.add(shared.confined.lifetime);
        }
        return Lifetime.holdingAll(parents, () -> {
            QueuePair opened = new QueuePair(this, maker.apply(describe()));
            parents.stream().distinct().forEach(parent -> opened.confined.lifetime.dependOn(parent, opened::close));
            return opened;
        });
    }

    private RawQueuePair.Options describe() {
        DeviceAttributes limits = domain.device.attributes();
        Calls.inRange("a queue's size on " + domain.device, Math.max(sendSize, receiveSize), 1, limits.maxQueueSize());
        Calls.inRange(
                "a scatter list's length on " + domain.device,
                Math.max(sendBuffers, receiveBuffers),
                1,
                limits.maxBuffers());
        return new RawQueuePair.Options(
                domain,
                type,
                sendCompletions.raw,
                receiveCompletions.raw,
                shared == null ? null : shared.raw,
                sendSize,
                sendBuffers,
                receiveSize,
                receiveBuffers,
                inlineSize,
                extended);
    }
}
