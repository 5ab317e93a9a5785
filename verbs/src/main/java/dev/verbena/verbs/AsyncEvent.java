package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_CLIENT_REREGISTER;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_COMM_EST;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_CQ_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_DEVICE_FATAL;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_GID_CHANGE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_LID_CHANGE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_PATH_MIG;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_PATH_MIG_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_PKEY_CHANGE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_PORT_ACTIVE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_PORT_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_QP_ACCESS_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_QP_FATAL;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_QP_LAST_WQE_REACHED;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_QP_REQ_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_SM_CHANGE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_SQ_DRAINED;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_SRQ_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_EVENT_SRQ_LIMIT_REACHED;

import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.internal.Calls;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/// Something that happened to a device, a port or a queue. Immutable. It does not keep its queue open.
public final class AsyncEvent {
    /// What happened. Later releases may know more.
    public enum Type {
        COMPLETION_QUEUE_ERROR(IBV_EVENT_CQ_ERR, false),
        QUEUE_PAIR_FATAL(IBV_EVENT_QP_FATAL, false),
        QUEUE_PAIR_REQUEST_ERROR(IBV_EVENT_QP_REQ_ERR, false),
        QUEUE_PAIR_ACCESS_ERROR(IBV_EVENT_QP_ACCESS_ERR, false),
        COMMUNICATION_ESTABLISHED(IBV_EVENT_COMM_EST, false),
        SEND_QUEUE_DRAINED(IBV_EVENT_SQ_DRAINED, false),
        PATH_MIGRATED(IBV_EVENT_PATH_MIG, false),
        PATH_MIGRATION_ERROR(IBV_EVENT_PATH_MIG_ERR, false),
        LAST_RECEIVE_REACHED(IBV_EVENT_QP_LAST_WQE_REACHED, false),
        SHARED_RECEIVE_QUEUE_ERROR(IBV_EVENT_SRQ_ERR, false),
        SHARED_RECEIVE_QUEUE_LOW(IBV_EVENT_SRQ_LIMIT_REACHED, false),
        DEVICE_FATAL(IBV_EVENT_DEVICE_FATAL, false),
        PORT_ACTIVE(IBV_EVENT_PORT_ACTIVE, true),
        PORT_ERROR(IBV_EVENT_PORT_ERR, true),
        LID_CHANGED(IBV_EVENT_LID_CHANGE, true),
        PARTITION_KEY_CHANGED(IBV_EVENT_PKEY_CHANGE, true),
        SUBNET_MANAGER_CHANGED(IBV_EVENT_SM_CHANGE, true),
        CLIENT_REREGISTER(IBV_EVENT_CLIENT_REREGISTER, true),
        GID_CHANGED(IBV_EVENT_GID_CHANGE, true),
        UNKNOWN(-1, false);

        private final int code;
        private final boolean aboutPort;

        Type(int code, boolean aboutPort) {
            this.code = code;
            this.aboutPort = aboutPort;
        }
    }

    private final int typeCode;
    private final @Nullable Object queue;
    private final int port;

    AsyncEvent(int typeCode, @Nullable Object queue, int port) {
        this.typeCode = typeCode;
        this.queue = queue;
        this.port = port;
    }

    public Type type() {
        return Calls.decode(Type.values(), type -> type.code, typeCode);
    }

    public int typeCode() {
        return typeCode;
    }

    public OptionalInt port() {
        return type().aboutPort ? OptionalInt.of(port) : OptionalInt.empty();
    }

    public Optional<QueuePair> queuePair() {
        return subject(QueuePair.class);
    }

    public Optional<CompletionQueue> completionQueue() {
        return subject(CompletionQueue.class);
    }

    public Optional<SharedReceiveQueue> sharedReceiveQueue() {
        return subject(SharedReceiveQueue.class);
    }

    @Override
    public String toString() {
        return Calls.describe(Ibverbs.ibv_event_type_str, typeCode);
    }

    private <T> Optional<T> subject(Class<T> kind) {
        return Optional.ofNullable(queue).filter(kind::isInstance).map(kind::cast);
    }
}
