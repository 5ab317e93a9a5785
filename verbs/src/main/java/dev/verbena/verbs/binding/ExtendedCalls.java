package dev.verbena.verbs.binding;

import dev.verbena.ffi.Downcalls;
import dev.verbena.verbs.binding.VerbsObjects.ibv_cq_ex;
import dev.verbena.verbs.binding.VerbsObjects.ibv_qp_ex;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// The data path of extended queues.
///
/// These are not `critical`. A provider holds a spin lock from one call to a later one, and a second
/// thread that spun on it inside a critical call would deadlock with a safepoint in between.
public final class ExtendedCalls {
    private static final MethodHandle START_POLL = ibv_cq_ex.start_poll.handle(false);
    private static final MethodHandle GET_INT = ibv_cq_ex.read_qp_num.handle(false);
    private static final MethodHandle GET_BYTE = ibv_cq_ex.read_sl.handle(false);
    private static final MethodHandle GET_LONG = ibv_cq_ex.read_completion_ts.handle(false);
    private static final MethodHandle RUN = ibv_cq_ex.end_poll.handle(false);
    private static final MethodHandle SEND_WITH_IMMEDIATE = ibv_qp_ex.wr_send_imm.handle(false);
    private static final MethodHandle RDMA = ibv_qp_ex.wr_rdma_read.handle(false);
    private static final MethodHandle WRITE_WITH_IMMEDIATE = ibv_qp_ex.wr_rdma_write_imm.handle(false);
    private static final MethodHandle FETCH_AND_ADD = ibv_qp_ex.wr_atomic_fetch_add.handle(false);
    private static final MethodHandle COMPARE_AND_SWAP = ibv_qp_ex.wr_atomic_cmp_swp.handle(false);
    private static final MethodHandle SET_ADDRESS = ibv_qp_ex.wr_set_ud_addr.handle(false);
    private static final MethodHandle SET_DATA = ibv_qp_ex.wr_set_sge_list.handle(false);

    public static int startPoll(MemorySegment function, long queue, long attributes) {
        try {
            return (int) START_POLL.invokeExact(function, queue, attributes);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// Any function from one object to 32 bits.
    public static int getInt(MemorySegment function, long object) {
        try {
            return (int) GET_INT.invokeExact(function, object);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static byte getByte(MemorySegment function, long object) {
        try {
            return (byte) GET_BYTE.invokeExact(function, object);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static long getLong(MemorySegment function, long object) {
        try {
            return (long) GET_LONG.invokeExact(function, object);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// Any function of one object with no result.
    public static void run(MemorySegment function, long object) {
        try {
            RUN.invokeExact(function, object);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static void sendWithImmediate(MemorySegment function, long pair, int immediate) {
        try {
            SEND_WITH_IMMEDIATE.invokeExact(function, pair, immediate);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// A read or a write.
    public static void rdma(MemorySegment function, long pair, int key, long address) {
        try {
            RDMA.invokeExact(function, pair, key, address);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static void writeWithImmediate(MemorySegment function, long pair, int key, long address, int immediate) {
        try {
            WRITE_WITH_IMMEDIATE.invokeExact(function, pair, key, address, immediate);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static void fetchAndAdd(MemorySegment function, long pair, int key, long address, long delta) {
        try {
            FETCH_AND_ADD.invokeExact(function, pair, key, address, delta);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static void compareAndSwap(
            MemorySegment function, long pair, int key, long address, long expected, long swap) {
        try {
            COMPARE_AND_SWAP.invokeExact(function, pair, key, address, expected, swap);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static void setAddress(MemorySegment function, long pair, long handle, int number, int key) {
        try {
            SET_ADDRESS.invokeExact(function, pair, handle, number, key);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// A scatter list, or inline data.
    public static void setData(MemorySegment function, long pair, long first, long second) {
        try {
            SET_DATA.invokeExact(function, pair, first, second);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    private ExtendedCalls() {}
}
