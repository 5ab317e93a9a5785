package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.ECANCELED;
import static dev.verbena.ffi.libc.Errno.EIO;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_BAD_RESP_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_COMP_SWAP;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_FATAL_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_FETCH_ADD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_GENERAL_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_LOC_ACCESS_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_LOC_LEN_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_LOC_PROT_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_LOC_QP_OP_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RDMA_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RDMA_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RECV;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RECV_RDMA_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_REM_ACCESS_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_REM_INV_REQ_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_REM_OP_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RETRY_EXC_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RNR_RETRY_EXC_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_SEND;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_SUCCESS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_WR_FLUSH_ERR;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsStructs.ibv_ah_attr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_grh;
import dev.verbena.verbs.binding.VerbsStructs.ibv_wc;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.RawCompletionQueue;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// The end of a request. The queue reuses it, so it is valid only during its handler. It belongs to the thread that
/// polls.
///
/// If the request failed, only its token, status, vendor error and queue pair mean anything.
public final class WorkCompletion {
    /// How a request ended. Later releases may know more.
    public enum Status {
        SUCCESS(IBV_WC_SUCCESS, ""),
        LOCAL_LENGTH_ERROR(IBV_WC_LOC_LEN_ERR, "the message is longer than its buffer, the MTU or the port allows"),
        LOCAL_OPERATION_ERROR(IBV_WC_LOC_QP_OP_ERR, "the request does not suit this queue pair"),
        LOCAL_PROTECTION_ERROR(IBV_WC_LOC_PROT_ERR, "a buffer's region was closed before the request completed"),
        FLUSHED(IBV_WC_WR_FLUSH_ERR, "the queue pair was already in its error state; look at the first failure"),
        BAD_RESPONSE(IBV_WC_BAD_RESP_ERR, ""),
        LOCAL_ACCESS_ERROR(IBV_WC_LOC_ACCESS_ERR, "the peer wrote where it may not"),
        REMOTE_INVALID_REQUEST(
                IBV_WC_REM_INV_REQ_ERR, "the peer's buffer is too small, or its queue pair forbids this"),
        REMOTE_ACCESS_ERROR(IBV_WC_REM_ACCESS_ERR, "the key is stale, or does not cover the range or the right"),
        REMOTE_OPERATION_ERROR(IBV_WC_REM_OP_ERR, "the peer's receive failed"),
        RETRIES_EXCEEDED(IBV_WC_RETRY_EXC_ERR, "the peer is gone, or its address, GID or sequence number is wrong"),
        RECEIVER_NOT_READY(IBV_WC_RNR_RETRY_EXC_ERR, "the peer had no receive posted; post first, or retry 7 times"),
        FATAL_ERROR(IBV_WC_FATAL_ERR, ""),
        GENERAL_ERROR(IBV_WC_GENERAL_ERR, ""),
        UNKNOWN(-1, "");

        private static final Status[] ALL = values();

        private final int code;
        private final String advice;

        Status(int code, String advice) {
            this.code = code;
            this.advice = advice;
        }
    }

    /// What a request did. Later releases may know more.
    public enum Kind {
        SEND(IBV_WC_SEND),
        WRITE(IBV_WC_RDMA_WRITE),
        READ(IBV_WC_RDMA_READ),
        COMPARE_AND_SWAP(IBV_WC_COMP_SWAP),
        FETCH_AND_ADD(IBV_WC_FETCH_ADD),
        RECEIVE(IBV_WC_RECV),
        /// The peer's write with immediate data used up a receive.
        RECEIVE_WRITE(IBV_WC_RECV_RDMA_WITH_IMM),
        UNKNOWN(-1);

        private static final Kind[] ALL = values();

        private final int code;

        Kind(int code) {
            this.code = code;
        }
    }

    /// What a UD receive puts before the payload, whether or not the packet had a routing header.
    public static final int UD_HEADER_SIZE = ibv_grh.SIZE;

    /// Which of the queue's fetched entries it stands for.
    int index;

    private final VerbsDevice device;

    /// A copy of the entries, once the queue is closed and its buffer may be another's.
    private @Nullable MemorySegment copy;

    /// The address of the first `ibv_wc`.
    private final long first;

    private final long[] timestamps;

    WorkCompletion(VerbsDevice device, MemorySegment entries, long[] timestamps) {
        this.device = device;
        first = entries.address();
        this.timestamps = timestamps;
    }

    /// Returns the token that the request was posted with.
    public long token() {
        return get(ibv_wc.wr_id);
    }

    public boolean isSuccess() {
        return statusCode() == IBV_WC_SUCCESS;
    }

    public Status status() {
        return Calls.decode(Status.ALL, status -> status.code, statusCode());
    }

    public int statusCode() {
        return (int) get(ibv_wc.status);
    }

    /// Returns the device's own number for a failure. After a success it means nothing.
    public int vendorError() {
        return (int) get(ibv_wc.vendor_err);
    }

    /// Throws unless the request succeeded, with the status and its likely cause.
    public void requireSuccess() {
        if (!isSuccess()) {
            throw new VerbsException(status() == Status.FLUSHED ? ECANCELED : EIO, toString());
        }
    }

    public Kind kind() {
        return Calls.decode(Kind.ALL, kind -> kind.code, kindCode());
    }

    public int kindCode() {
        return (int) get(ibv_wc.opcode);
    }

    /// Returns how many bytes a receive got, with [#UD_HEADER_SIZE] on UD.
    public long length() {
        return get(ibv_wc.byte_len);
    }

    public boolean hasImmediate() {
        return (get(ibv_wc.wc_flags) & IBV_WC_WITH_IMM) != 0;
    }

    /// Returns the number that the peer gave to [SendBatch#immediate]. It travels big-endian.
    public int immediate() {
        return Integer.reverseBytes((int) get(ibv_wc.imm_data));
    }

    /// Returns the number of our queue pair.
    public int queuePairNumber() {
        return (int) get(ibv_wc.qp_num);
    }

    /// Returns the number of the sender's queue pair, for a UD receive.
    public int sourceQueuePairNumber() {
        return (int) get(ibv_wc.src_qp);
    }

    /// Returns the device's clock, or 0 unless the queue was built with [CompletionQueue.Builder#timestamps].
    public long timestamp() {
        return timestamps[index];
    }

    /// Returns the tag that a steering rule gave a received frame, or 0 unless the queue was opened to carry tags.
    public int flowTag() {
        boolean tagged = isSuccess() && (get(ibv_wc.wc_flags) & RawCompletionQueue.WITH_FLOW_TAG) != 0;
        return tagged ? (int) get(ibv_wc.vendor_err) : 0;
    }

    /// Returns the way back to the sender of a UD message.
    ///
    /// @param buffer the receive's buffer, which begins with the header
    public AddressPath replyPath(int port, MemorySegment buffer) {
        VerbsDevice.checkedPort(port);
        byte[] header = buffer.asSlice(0, UD_HEADER_SIZE).toArray(JAVA_BYTE);
        try (Scratch scratch = new Scratch()) {
            long path = scratch.allocate(ibv_ah_attr.SIZE);
            long entry = scratch.bytes(
                    copy == null
                            ? RawMemory.getBytes(first + offset(), ibv_wc.SIZE)
                            : copy.asSlice(offset(), ibv_wc.SIZE).toArray(JAVA_BYTE));
            return device.lifetime.holding(() -> {
                Calls.run(Ibverbs.ibv_init_ah_from_wc, device.context, port, entry, scratch.bytes(header), path);
                return new AddressPath(path);
            });
        }
    }

    @Override
    public String toString() {
        return "request " + token() + " on queue pair " + queuePairNumber() + " ended with " + explain(statusCode());
    }

    void moveToHeap() {
        if (copy == null) {
            copy = MemorySegment.ofArray(RawMemory.getBytes(first, (long) EntryBuffers.ENTRIES * ibv_wc.SIZE));
        }
    }

    private long get(CField field) {
        return copy == null ? field.get(RawMemory.bounded(first + offset())) : field.get(copy, offset());
    }

    private long offset() {
        return (long) index * ibv_wc.SIZE;
    }

    static String explain(int code) {
        String advice = Calls.decode(Status.ALL, status -> status.code, code).advice;
        return "'" + Calls.describe(Ibverbs.ibv_wc_status_str, code) + "' (status " + code + ")"
                + (advice.isEmpty() ? "" : ": " + advice);
    }
}
