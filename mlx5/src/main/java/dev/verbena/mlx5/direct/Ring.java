package dev.verbena.mlx5.direct;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_INVALID_LKEY;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.ffi.RawMemory;
import dev.verbena.verbs.binding.VerbsStructs.ibv_recv_wr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_sge;
import java.lang.invoke.VarHandle;

/// Big-endian access to memory that the device shares, at bare addresses.
final class Ring {
    /// Every segment of a work entry is this long.
    static final int UNIT = 16;

    private static final VarHandle INT = JAVA_INT.varHandle().withInvokeExactBehavior();
    private static final VarHandle LONG = JAVA_LONG.varHandle().withInvokeExactBehavior();

    private Ring() {}

    static int log2Ceiling(long count) {
        return count <= 1 ? 0 : Long.SIZE - Long.numberOfLeadingZeros(count - 1);
    }

    static void put(long address, long value) {
        RawMemory.setLong(address, Long.reverseBytes(value));
    }

    static void put(long address, int first, int second) {
        put(address, (long) first << 32 | Integer.toUnsignedLong(second));
    }

    /// Writes a data segment.
    static void putData(long address, int length, int key, long buffer) {
        put(address, length, key);
        put(address + 8, buffer);
    }

    /// Writes the data segment for an `ibv_sge`. A length of 2 GiB is written as 0.
    static void putData(long address, long buffer) {
        putData(
                address,
                ibv_sge.length.getInt(buffer) & Integer.MAX_VALUE,
                ibv_sge.lkey.getInt(buffer),
                ibv_sge.addr.get(buffer));
    }

    /// Writes a receive's scatter list, and ends it if it does not fill its entry.
    static void putScatterList(long address, int room, long request) {
        int count = Math.min(room, ibv_recv_wr.num_sge.getInt(request));
        long list = ibv_recv_wr.sg_list.get(request);
        for (long i = 0; i < count; i++) {
            putData(address + i * UNIT, list + i * ibv_sge.SIZE);
        }
        if (count < room) {
            putData(address + (long) count * UNIT, 0, MLX5_INVALID_LKEY, 0);
        }
    }

    /// Stores a word of a doorbell record, after all that was written before it.
    static void publish(long address, int value) {
        INT.setRelease(RawMemory.ALL, address, Integer.reverseBytes(value));
    }

    /// Loads eight bytes, before all that is read after them.
    static long acquire(long address) {
        return Long.reverseBytes((long) LONG.getAcquire(RawMemory.ALL, address));
    }

    /// Stores to a register whole and in program order, which plain stores and copies do not promise.
    static void toRegister(long address, long bytes) {
        LONG.setOpaque(RawMemory.ALL, address, bytes);
    }
}
