package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.ECONNREFUSED;
import static dev.verbena.ffi.libc.Errno.EIO;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_ADDR_CHANGE;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_ADDR_ERROR;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_ADDR_RESOLVED;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_CONNECT_ERROR;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_CONNECT_REQUEST;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_CONNECT_RESPONSE;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_DISCONNECTED;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_ESTABLISHED;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_REJECTED;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_ROUTE_ERROR;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_ROUTE_RESOLVED;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_TIMEWAIT_EXIT;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_CM_EVENT_UNREACHABLE;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.verbs.binding.Rdmacm;
import dev.verbena.verbs.binding.Rdmacm.rdma_cm_event;
import dev.verbena.verbs.binding.Rdmacm.rdma_conn_param;
import dev.verbena.verbs.binding.Rdmacm.rdma_ud_param;
import dev.verbena.verbs.internal.Calls;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// A copy of one of the connection manager's events. Immutable. It was acknowledged already, so there is nothing to
/// close.
public final class CmEvent {
    /// What happened. Later releases may know more.
    public enum Type {
        ADDRESS_RESOLVED(RDMA_CM_EVENT_ADDR_RESOLVED, ""),
        ADDRESS_ERROR(RDMA_CM_EVENT_ADDR_ERROR, "check that an RDMA device's interface has a route to the peer"),
        ROUTE_RESOLVED(RDMA_CM_EVENT_ROUTE_RESOLVED, ""),
        ROUTE_ERROR(RDMA_CM_EVENT_ROUTE_ERROR, "check the link, and on InfiniBand the subnet manager"),
        /// A client wants to connect. Its new identifier must be accepted, rejected or closed.
        CONNECT_REQUEST(RDMA_CM_EVENT_CONNECT_REQUEST, ""),
        /// The server accepted an identifier whose queue pair is the caller's. See [CmId#establish].
        CONNECT_RESPONSE(RDMA_CM_EVENT_CONNECT_RESPONSE, ""),
        CONNECT_ERROR(RDMA_CM_EVENT_CONNECT_ERROR, "check that both sides' parameters agree"),
        UNREACHABLE(RDMA_CM_EVENT_UNREACHABLE, "the peer did not answer; check its address and its RDMA device"),
        REJECTED(RDMA_CM_EVENT_REJECTED, "nothing listens on that port, or the server refused"),
        ESTABLISHED(RDMA_CM_EVENT_ESTABLISHED, ""),
        DISCONNECTED(RDMA_CM_EVENT_DISCONNECTED, ""),
        DEVICE_REMOVED(RDMA_CM_EVENT_DEVICE_REMOVAL, "close the identifier"),
        ADDRESS_CHANGED(RDMA_CM_EVENT_ADDR_CHANGE, ""),
        TIME_WAIT_ENDED(RDMA_CM_EVENT_TIMEWAIT_EXIT, ""),
        UNKNOWN(-1, "");

        private final int code;
        private final String advice;

        Type(int code, String advice) {
            this.code = code;
            this.advice = advice;
        }
    }

    private final CmId id;
    private final @Nullable CmId listener;
    private final int typeCode;
    private final int status;
    private final byte[] privateData;
    private final int peerNumber;
    private final int incomingReads;
    private final int outgoingReads;
    private final int queueKey;
    private final @Nullable AddressPath path;

    CmEvent(CmId id, @Nullable CmId listener, long event) {
        this.id = id;
        this.listener = listener;
        typeCode = rdma_cm_event.event.getInt(event);
        int given = rdma_cm_event.status.getInt(event);
        // When a step of its own fails, the library gives that call's -1, which is no error number.
        status = given == -1 ? -EIO : given;
        long parameters = rdma_cm_event.param.in(event);
        long data = rdma_conn_param.private_data.get(parameters);
        privateData = RawMemory.getBytes(data, data == 0 ? 0 : rdma_conn_param.private_data_len.get(parameters));
        boolean datagram = id.type == QueuePair.Type.UD;
        peerNumber = (datagram ? rdma_ud_param.qp_num : rdma_conn_param.qp_num).getInt(parameters);
        incomingReads = datagram ? 0 : rdma_conn_param.responder_resources.getInt(parameters);
        outgoingReads = datagram ? 0 : rdma_conn_param.initiator_depth.getInt(parameters);
        queueKey = datagram ? rdma_ud_param.qkey.getInt(parameters) : 0;
        path = datagram && typeCode == RDMA_CM_EVENT_ESTABLISHED
                ? new AddressPath(rdma_ud_param.ah_attr.in(parameters))
                : null;
    }

    public Type type() {
        return Calls.decode(Type.values(), type -> type.code, typeCode);
    }

    public int typeCode() {
        return typeCode;
    }

    /// Returns 0, a negated error number, or the transport's own reason for a rejection.
    public int status() {
        return status;
    }

    /// Returns the identifier concerned, which for a request is a new one.
    public CmId id() {
        return id;
    }

    /// Returns the identifier that a request came to.
    public Optional<CmId> listener() {
        return Optional.ofNullable(listener);
    }

    /// Returns what the peer gave to `connect`, `accept` or `reject`, padded with zeros.
    public byte[] privateData() {
        return privateData.clone();
    }

    /// Returns the number of the peer's queue pair.
    public int peerNumber() {
        return peerNumber;
    }

    /// Returns how many reads and atomics the peer may have in progress here.
    public int incomingReads() {
        return incomingReads;
    }

    /// Returns how many reads and atomics the peer can serve.
    public int outgoingReads() {
        return outgoingReads;
    }

    /// Returns the peer's queue key, once a UD identifier is established.
    public int queueKey() {
        return queueKey;
    }

    /// Returns the way to the peer, once a UD identifier is established.
    public Optional<AddressPath> path() {
        return Optional.ofNullable(path);
    }

    @Override
    public String toString() {
        String detail = status == 0 ? "" : " (" + (status < 0 ? Errno.describe(-status) : "reason " + status) + ")";
        return Calls.describe(Rdmacm.rdma_event_str, typeCode)
                + detail
                + (type().advice.isEmpty() ? "" : ": " + type().advice);
    }

    int errno() {
        return status < 0 ? -status : type() == Type.REJECTED ? ECONNREFUSED : EIO;
    }
}
