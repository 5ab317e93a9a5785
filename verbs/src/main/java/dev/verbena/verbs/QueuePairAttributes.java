package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_MTU_256;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_ACCESS_FLAGS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_AV;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_DEST_QPN;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_MAX_DEST_RD_ATOMIC;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_MAX_QP_RD_ATOMIC;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_MIN_RNR_TIMER;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_PATH_MTU;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_PKEY_INDEX;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_PORT;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_QKEY;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_RETRY_CNT;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_RNR_RETRY;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_RQ_PSN;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_SQ_PSN;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_STATE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_TIMEOUT;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CField;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_attr;
import dev.verbena.verbs.internal.Calls;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A state, and the attributes that go with the step to it. There is no mask: the step uses the attributes that were
/// set. Belongs to one thread.
public final class QueuePairAttributes {
    /// The attributes. Each has the setter of the same name.
    public enum Attribute {
        PORT(IBV_QP_PORT, ibv_qp_attr.port_num, 255),
        PARTITION_INDEX(IBV_QP_PKEY_INDEX, ibv_qp_attr.pkey_index, 0xFFFF),
        ACCESS(IBV_QP_ACCESS_FLAGS, ibv_qp_attr.qp_access_flags, 0xF),
        QUEUE_KEY(IBV_QP_QKEY, ibv_qp_attr.qkey, 0xFFFF_FFFFL),
        PATH(IBV_QP_AV, null, 0),
        MTU(IBV_QP_PATH_MTU, ibv_qp_attr.path_mtu, 5),
        PEER_NUMBER(IBV_QP_DEST_QPN, ibv_qp_attr.dest_qp_num, 0xFF_FFFF),
        RECEIVE_SEQUENCE(IBV_QP_RQ_PSN, ibv_qp_attr.rq_psn, 0xFF_FFFF),
        INCOMING_READS(IBV_QP_MAX_DEST_RD_ATOMIC, ibv_qp_attr.max_dest_rd_atomic, 255),
        NOT_READY_TIMER(IBV_QP_MIN_RNR_TIMER, ibv_qp_attr.min_rnr_timer, 31),
        SEND_SEQUENCE(IBV_QP_SQ_PSN, ibv_qp_attr.sq_psn, 0xFF_FFFF),
        OUTGOING_READS(IBV_QP_MAX_QP_RD_ATOMIC, ibv_qp_attr.max_rd_atomic, 255),
        ACK_TIMEOUT(IBV_QP_TIMEOUT, ibv_qp_attr.timeout, 31),
        RETRIES(IBV_QP_RETRY_CNT, ibv_qp_attr.retry_cnt, 7),
        NOT_READY_RETRIES(IBV_QP_RNR_RETRY, ibv_qp_attr.rnr_retry, 7);

        private final int bit;

        @SuppressWarnings("ImmutableEnumChecker") // A record of two ints.
        private final @Nullable CField field;

        private final long most;

        Attribute(int bit, @Nullable CField field, long most) {
            this.bit = bit;
            this.field = field;
            this.most = most;
        }

        /// Returns the setter's name.
        @Override
        public String toString() {
            return Pattern.compile("_(.)")
                    .matcher(name().toLowerCase(Locale.ROOT))
                    .replaceAll(match -> match.group(1).toUpperCase(Locale.ROOT));
        }
    }

    private final State state;
    private final Map<Attribute, Long> values = new EnumMap<>(Attribute.class);
    private @Nullable AddressPath path;

    private QueuePairAttributes(State state) {
        this.state = requireNonNull(state);
    }

    /// Begins the step to a state.
    public static QueuePairAttributes to(State state) {
        return new QueuePairAttributes(state);
    }

    public State state() {
        return state;
    }

    /// Returns a number as its setter takes it, or nothing if it is not set. Not for `PATH` or `ACCESS`.
    public OptionalInt get(Attribute attribute) {
        Long value = attribute == Attribute.PATH || attribute == Attribute.ACCESS ? null : values.get(attribute);
        return value == null
                ? OptionalInt.empty()
                : OptionalInt.of(attribute == Attribute.MTU ? mtuInBytes(value) : value.intValue());
    }

    public Optional<AddressPath> path() {
        return Optional.ofNullable(path);
    }

    public QueuePairAttributes port(int number) {
        return set(Attribute.PORT, number);
    }

    /// Sets the row of the port's partition table, usually 0.
    public QueuePairAttributes partitionIndex(int index) {
        return set(Attribute.PARTITION_INDEX, index);
    }

    /// Sets what the peer may do, which may be nothing.
    public QueuePairAttributes access(MemoryAccess... access) {
        return set(Attribute.ACCESS, MemoryAccess.maskOf(access));
    }

    /// Sets the key that UD senders must give.
    public QueuePairAttributes queueKey(int key) {
        return set(Attribute.QUEUE_KEY, Integer.toUnsignedLong(key));
    }

    public QueuePairAttributes path(AddressPath toPeer) {
        path = requireNonNull(toPeer);
        return set(Attribute.PATH, 0);
    }

    /// Sets the MTU in bytes: the smaller of the two ports'.
    public QueuePairAttributes mtu(int bytes) {
        if (Integer.bitCount(bytes) != 1 || bytes < 256 || bytes > 4096) {
            throw new IllegalArgumentException("an MTU is 256, 512, 1024, 2048 or 4096, not " + bytes);
        }
        return set(Attribute.MTU, (long) IBV_MTU_256 + Integer.numberOfTrailingZeros(bytes / 256));
    }

    /// Sets the peer's [QueuePair#number].
    public QueuePairAttributes peerNumber(int number) {
        return set(Attribute.PEER_NUMBER, number);
    }

    /// Sets the first packet sequence number to expect: the peer's [#sendSequence].
    public QueuePairAttributes receiveSequence(int first) {
        return set(Attribute.RECEIVE_SEQUENCE, first);
    }

    /// Sets how many of the peer's reads and atomics may be in progress: at least its [#outgoingReads].
    public QueuePairAttributes incomingReads(int count) {
        return set(Attribute.INCOMING_READS, count);
    }

    /// Sets InfiniBand's code for how long a sender waits when no receive is posted. 12 is 0.64 ms.
    public QueuePairAttributes notReadyTimer(int code) {
        return set(Attribute.NOT_READY_TIMER, code);
    }

    /// Sets the first packet sequence number to send, of 24 bits.
    public QueuePairAttributes sendSequence(int first) {
        return set(Attribute.SEND_SEQUENCE, first);
    }

    public QueuePairAttributes outgoingReads(int count) {
        return set(Attribute.OUTGOING_READS, count);
    }

    /// Sets the wait for an acknowledgement to 4.096 µs times 2 to this power. 14 is 67 ms, and 0 is for ever.
    public QueuePairAttributes ackTimeout(int exponent) {
        return set(Attribute.ACK_TIMEOUT, exponent);
    }

    /// Sets how often an unacknowledged packet is sent again, up to 7.
    public QueuePairAttributes retries(int count) {
        return set(Attribute.RETRIES, count);
    }

    /// Sets how often to try again when the peer has no receive posted. 7 is for ever.
    public QueuePairAttributes notReadyRetries(int count) {
        return set(Attribute.NOT_READY_RETRIES, count);
    }

    @Override
    public String toString() {
        return state + " with "
                + values.keySet().stream()
                        .map(attribute -> attribute + " " + valueOf(attribute))
                        .toList();
    }

    static int mtuInBytes(long code) {
        return code < IBV_MTU_256 ? 0 : 256 << (code - IBV_MTU_256);
    }

    static int maskOf(Set<Attribute> attributes) {
        return attributes.stream().mapToInt(attribute -> attribute.bit).reduce(IBV_QP_STATE, (a, b) -> a | b);
    }

    static QueuePairAttributes read(long struct, int mask) {
        var attributes = to(Calls.decode(State.values(), state -> state.code, ibv_qp_attr.qp_state.getInt(struct)));
        for (Attribute attribute : Attribute.values()) {
            if ((mask & attribute.bit) != 0 && attribute.field == null) {
                attributes.path(new AddressPath(ibv_qp_attr.ah_attr.in(struct)));
            } else if ((mask & attribute.bit) != 0 && attribute.field != null) {
                attributes.values.put(attribute, attribute.field.get(struct));
            }
        }
        return attributes;
    }

    Set<Attribute> given() {
        return values.keySet();
    }

    /// Fills an `ibv_qp_attr`, and returns its mask.
    int writeTo(long struct) {
        ibv_qp_attr.qp_state.set(struct, state.code);
        values.forEach((attribute, value) -> {
            if (attribute.field != null) {
                attribute.field.set(struct, value);
            }
        });
        if (path != null) {
            path.writeTo(ibv_qp_attr.ah_attr.in(struct));
        }
        return maskOf(given());
    }

    private Object valueOf(Attribute attribute) {
        return switch (attribute) {
            case PATH -> requireNonNull(path);
            case ACCESS ->
                Stream.of(MemoryAccess.values())
                        .filter(right -> (requireNonNull(values.get(attribute))
                                        & Integer.highestOneBit(MemoryAccess.maskOf(right)))
                                != 0)
                        .toList();
            default -> get(attribute).orElseThrow();
        };
    }

    private QueuePairAttributes set(Attribute attribute, long value) {
        Calls.inRange(attribute.toString(), value, 0, attribute.most);
        values.put(attribute, value);
        return this;
    }
}
