package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_INIT;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RESET;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RTR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RTS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_SQD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_SQE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPT_RAW_PACKET;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPT_RC;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPT_UC;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPT_UD;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_attr;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.RawQueuePair;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// A send queue and a receive queue. Posting belongs to one thread at a time; the rest is thread-safe. It closes with
/// its domain, its completion queues or its shared receive queue.
public final class QueuePair implements AutoCloseable {
    /// The kinds of service. Later releases may add more.
    public enum Type {
        /// Reliable and connected: every operation.
        RC(IBV_QPT_RC),
        /// Unreliable and connected: sends and writes.
        UC(IBV_QPT_UC),
        /// Unreliable datagrams: sends of up to one MTU.
        UD(IBV_QPT_UD),
        /// Whole Ethernet frames: sends, and the receives that a vendor's steering rules direct to it. It needs
        /// `CAP_NET_RAW`, and its only attribute is the port.
        RAW_PACKET(IBV_QPT_RAW_PACKET);

        final int code;

        Type(int code) {
            this.code = code;
        }
    }

    /// A queue pair's states. It goes through the first four in order.
    public enum State {
        RESET(IBV_QPS_RESET),
        INIT(IBV_QPS_INIT),
        READY_TO_RECEIVE(IBV_QPS_RTR),
        READY_TO_SEND(IBV_QPS_RTS),
        SEND_QUEUE_DRAINED(IBV_QPS_SQD),
        SEND_QUEUE_ERROR(IBV_QPS_SQE),
        /// Every request completes as flushed.
        ERROR(IBV_QPS_ERR),
        UNKNOWN(-1);

        final int code;

        State(int code) {
            this.code = code;
        }
    }

    /// A queue pair's options. Belongs to one thread.
    public static final class Builder {
        static final int MOST_BUFFERS = 1024;

        final ProtectionDomain domain;
        final Type type;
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

        Builder(ProtectionDomain domain, Type type, CompletionQueue completions) {
            Calls.requireSame(domain.device, completions.device, "the completion queue is another device's");
            this.domain = domain;
            this.type = requireNonNull(type);
            sendCompletions = completions;
            receiveCompletions = completions;
        }

        /// Sets how many sends may be outstanding, 64 by default, and the longest scatter list of one.
        public Builder sendQueue(int size, int buffers) {
            sendSize = Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE);
            sendBuffers = Calls.inRange("a scatter list's length", buffers, 1, MOST_BUFFERS);
            return this;
        }

        /// Sets how many receives may be posted, 64 by default, and the longest scatter list of one.
        public Builder receiveQueue(int size, int buffers) {
            receiveSize = Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE);
            receiveBuffers = Calls.inRange("a scatter list's length", buffers, 1, MOST_BUFFERS);
            return this;
        }

        /// Takes receives from a shared queue, in place of one of its own.
        public Builder receiveQueue(SharedReceiveQueue queue) {
            Calls.requireSame(domain.device, queue.domain.device, "the shared receive queue is another device's");
            shared = queue;
            return this;
        }

        /// Leaves the receive queue out. The peer can then only read, write with no immediate data, and use atomics.
        public Builder noReceiveQueue() {
            shared = null;
            receiveSize = 0;
            return this;
        }

        /// Has receives complete on a queue of their own.
        public Builder receiveCompletions(CompletionQueue completions) {
            Calls.requireSame(domain.device, completions.device, "the completion queue is another device's");
            receiveCompletions = completions;
            return this;
        }

        /// Asks for room for [SendBatch#inline] data, none by default.
        public Builder inlineSize(int bytes) {
            inlineSize = Calls.inRange("an inline size", bytes, 0, 1 << 16);
            return this;
        }

        /// Makes it with `ibv_create_qp_ex`, and posts sends with the `ibv_wr_` calls on devices where they are safe.
        public Builder extended() {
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
            Calls.inRange(
                    "a queue's size on " + domain.device, Math.max(sendSize, receiveSize), 1, limits.maxQueueSize());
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

    final ProtectionDomain domain;
    final RawQueuePair raw;
    final Confined confined;

    private final Type type;
    private final int number;
    private final int inlineSize;
    private final boolean sharesReceives;
    private final SendBatch sends;
    private final @Nullable ReceiveBatch receives;

    private QueuePair(Builder options, RawQueuePair raw) {
        this.raw = raw;
        ProtectionDomain owner = options.domain;
        domain = owner;
        type = options.type;
        number = raw.number();
        inlineSize = raw.inlineSize();
        confined = new Confined("queue pair", () -> {
            owner.device.queues.remove(raw.handle());
            raw.destroy();
        });
        sends = new SendBatch(options, confined, raw);
        sharesReceives = options.shared != null;
        receives = sharesReceives || options.receiveSize == 0
                ? null
                : new ReceiveBatch(domain, confined, raw.receives(), options.receiveBuffers);
        domain.device.queues.put(raw.handle(), this);
    }

    public Type type() {
        return type;
    }

    /// Returns the number that peers address it by.
    public int number() {
        return number;
    }

    /// Returns the most that one request can carry [inline][SendBatch#inline].
    public int inlineSize() {
        return inlineSize;
    }

    /// Returns its one batch of sends, to add to and post.
    public SendBatch sends() {
        return sends;
    }

    /// Returns its one batch of receives, to add to and post.
    ///
    /// @throws IllegalStateException if it uses a shared receive queue, or has none
    public ReceiveBatch receives() {
        if (receives == null) {
            throw new IllegalStateException(
                    sharesReceives
                            ? "this queue pair uses a shared receive queue; post receives there"
                            : "this queue pair was built with no receive queue");
        }
        return receives;
    }

    /// Asks the device for the state and the attributes.
    public QueuePairAttributes query() {
        try (Scratch scratch = new Scratch()) {
            long attributes = scratch.allocate(ibv_qp_attr.ROOM);
            int mask = QueuePairAttributes.maskOf(Transitions.meaningfulFor(type));
            return confined.lifetime.holding(() -> {
                raw.query(attributes, mask);
                return QueuePairAttributes.read(attributes, mask);
            });
        }
    }

    /// Moves to the attributes' state.
    ///
    /// @throws IllegalArgumentException naming each attribute that this step needs or does not allow
    public void modify(QueuePairAttributes attributes) {
        State from = query().state();
        Transitions.check(type, from, attributes);
        try (Scratch scratch = new Scratch()) {
            long struct = scratch.allocate(ibv_qp_attr.ROOM);
            int mask = attributes.writeTo(struct);
            Supplier<Long> step = () -> confined.lifetime.holding(() -> raw.modify(from, struct, mask));
            // A reset empties the queues, so no other thread may be posting meanwhile.
            long status = attributes.state() == State.RESET ? confined.exclusively(step) : step.get();
            if (status != 0) {
                throw Calls.failure(
                        "ibv_modify_qp from " + from + " to " + attributes,
                        status,
                        attributes.state() == State.READY_TO_RECEIVE
                                ? "; check that the path has a GID on RoCE, that its GID index is in use and that the peer is reachable"
                                : "; check these values against the device's and the port's attributes");
            }
        }
    }

    /// Returns the ECE options that the device offers for this queue pair.
    ///
    /// @throws VerbsException that [is not supported][VerbsException#isNotSupported] on most devices
    public Ece ece() {
        return confined.lifetime.holding(raw::ece);
    }

    /// Asks for ECE options at the next [#modify]. After that step, [#ece] gives those that the device accepted.
    public void setEce(Ece wanted) {
        confined.lifetime.holding(() -> {
            raw.setEce(wanted);
            return this;
        });
    }

    /// Destroys the queue pair. Requests that are outstanding may never complete: to have them complete as
    /// flushed, first move it to `ERROR` and poll.
    @Override
    public void close() {
        confined.close();
    }

    boolean sharesReceives() {
        return sharesReceives;
    }
}
