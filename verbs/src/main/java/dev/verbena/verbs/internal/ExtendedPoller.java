package dev.verbena.verbs.internal;

import static dev.verbena.ffi.libc.Errno.ENOENT;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_EX_WITH_BYTE_LEN;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_EX_WITH_DLID_PATH_BITS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_EX_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_EX_WITH_QP_NUM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_EX_WITH_SL;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_EX_WITH_SLID;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_EX_WITH_SRC_QP;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_SUCCESS;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.CMethod;
import dev.verbena.ffi.CallTarget;
import dev.verbena.verbs.binding.ExtendedCalls;
import dev.verbena.verbs.binding.VerbsObjects.ibv_cq_ex;
import dev.verbena.verbs.binding.VerbsStructs.ibv_wc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Polls an extended queue into ordinary entries, so that no user code runs under the provider's lock.
final class ExtendedPoller {
    static final int FIELDS = IBV_WC_EX_WITH_BYTE_LEN
            | IBV_WC_EX_WITH_IMM
            | IBV_WC_EX_WITH_QP_NUM
            | IBV_WC_EX_WITH_SRC_QP
            | IBV_WC_EX_WITH_SLID
            | IBV_WC_EX_WITH_SL
            | IBV_WC_EX_WITH_DLID_PATH_BITS;

    /// A member of `ibv_wc`, and the function that reads it.
    private record Reader(CField field, MemorySegment function) {}

    private static final MemorySegment NO_ATTRIBUTES = Arena.global().allocate(64);

    private final long queue;
    private final MemorySegment start;
    private final MemorySegment end;
    private final @Nullable MemorySegment timestamp;
    private final MemorySegment flowTag;
    private final Reader[] always;
    private final Reader[] onSuccess;

    ExtendedPoller(long queue, boolean timestamps) {
        this.queue = queue;
        start = new CallTarget(ibv_cq_ex.start_poll).in(queue);
        end = new CallTarget(ibv_cq_ex.end_poll).in(queue);
        timestamp = timestamps ? new CallTarget(ibv_cq_ex.read_completion_ts).in(queue) : null;
        flowTag = new CallTarget(ibv_cq_ex.read_flow_tag).in(queue);
        always = readers(
                queue, Map.of(ibv_wc.vendor_err, ibv_cq_ex.read_vendor_err, ibv_wc.qp_num, ibv_cq_ex.read_qp_num));
        onSuccess = readers(
                queue,
                Map.of(
                        ibv_wc.opcode, ibv_cq_ex.read_opcode,
                        ibv_wc.wc_flags, ibv_cq_ex.read_wc_flags,
                        ibv_wc.byte_len, ibv_cq_ex.read_byte_len,
                        ibv_wc.imm_data, ibv_cq_ex.read_imm_data,
                        ibv_wc.src_qp, ibv_cq_ex.read_src_qp,
                        ibv_wc.slid, ibv_cq_ex.read_slid,
                        ibv_wc.sl, ibv_cq_ex.read_sl,
                        ibv_wc.dlid_path_bits, ibv_cq_ex.read_dlid_path_bits));
    }

    /// Returns what `ibv_poll_cq` would.
    ///
    /// Each entry is a poll of its own. In rdma-core 44, rxe's `ibv_next_poll` ends the poll when the queue
    /// runs dry, and the `ibv_end_poll` that must follow then skips an entry.
    int poll(long entries, long[] timestamps) {
        for (int count = 0; count < timestamps.length; count++) {
            int status = ExtendedCalls.startPoll(start, queue, NO_ATTRIBUTES.address());
            if (status != 0) {
                return status == ENOENT || count > 0 ? count : -1;
            }
            try {
                timestamps[count] = read(entries + (long) count * ibv_wc.SIZE);
            } finally {
                ExtendedCalls.run(end, queue);
            }
        }
        return timestamps.length;
    }

    /// Copies the current completion, and returns its timestamp.
    private long read(long entry) {
        ibv_wc.wr_id.set(entry, ibv_cq_ex.wr_id.get(queue));
        ibv_wc.status.set(entry, ibv_cq_ex.status.get(queue));
        copy(always, entry);
        if (ibv_cq_ex.status.get(queue) != IBV_WC_SUCCESS) {
            return 0;
        }
        copy(onSuccess, entry);
        if (flowTag.address() != 0) {
            ibv_wc.vendor_err.set(entry, ExtendedCalls.getInt(flowTag, queue));
            ibv_wc.wc_flags.set(entry, ibv_wc.wc_flags.get(entry) | RawCompletionQueue.WITH_FLOW_TAG);
        }
        return timestamp == null ? 0 : ExtendedCalls.getLong(timestamp, queue);
    }

    private void copy(Reader[] readers, long entry) {
        for (Reader reader : readers) {
            reader.field()
                    .set(
                            entry,
                            reader.field().width() == 1
                                    ? ExtendedCalls.getByte(reader.function(), queue)
                                    : ExtendedCalls.getInt(reader.function(), queue));
        }
    }

    /// A provider leaves out the readers of fields that it does not have.
    private static Reader[] readers(long queue, Map<CField, CMethod> fields) {
        return fields.entrySet().stream()
                .map(field -> new Reader(field.getKey(), new CallTarget(field.getValue()).in(queue)))
                .filter(reader -> reader.function().address() != 0)
                .toArray(Reader[]::new);
    }
}
