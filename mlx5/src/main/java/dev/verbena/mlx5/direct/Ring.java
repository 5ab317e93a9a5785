package dev.verbena.mlx5.direct;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_INVALID_LKEY;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.ffi.RawMemory;
import dev.verbena.verbs.internal.Request;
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

    /// Writes the data segment for one of a request's buffers. A length of 2 GiB is written as 0.
    static void putData(long address, Request request, int index) {
        put(address, request.sizeAndKey(index) & Long.MAX_VALUE);
        put(address + 8, request.address(index));
    }

    /// Writes a receive's scatter list, and ends it if it does not fill its entry.
    static void putScatterList(long address, int room, Request request) {
        int count = request.buffers;
        for (int i = 0; i < count; i++) {
            putData(RawMemory.bounded(address + (long) i * UNIT), request, i);
        }
        if (count < room) {
            putData(address + (long) count * UNIT, 0, MLX5_INVALID_LKEY, 0);
        }
    }

    /// Returns the address of a 64-byte line, given its number, in a form that shows the JIT its range and alignment.
    static long line(long number) {
        return (number & ((1L << 51) - 1)) << 6;
    }

    /// Stores a word of a doorbell record, after all that was written before it.
    static void publish(long address, int value) {
        INT.setRelease(RawMemory.ALL, RawMemory.bounded(address), Integer.reverseBytes(value));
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
