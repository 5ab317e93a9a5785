package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CUDA_SUCCESS;
import static dev.verbena.cuda.binding.Libcuda.CU_POINTER_ATTRIBUTE_CONTEXT;
import static dev.verbena.cuda.binding.Libcuda.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
import static dev.verbena.cuda.binding.Libcuda.CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE;
import static dev.verbena.cuda.binding.Libcuda.CU_POINTER_ATTRIBUTE_IS_MANAGED;
import static dev.verbena.cuda.binding.Libcuda.CU_POINTER_ATTRIBUTE_MEMORY_TYPE;

import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// What the driver knows of an address.
///
/// @param type a `CUmemorytype`, or 0 for an address that it does not know
/// @param context 0 for memory that belongs to none: that of a pool, or of the virtual memory API
record Pointer(int type, long context, int ordinal, boolean managed, boolean hasIpc) {
    private static final int[] ATTRIBUTES = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_CONTEXT,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE
    };

    /// Asks the driver about an address. The attributes differ in width, so each is read into a zeroed 64-bit word.
    static Pointer at(long address) {
        try (Scratch scratch = new Scratch()) {
            long names = scratch.allocate((long) ATTRIBUTES.length * Integer.BYTES);
            long places = scratch.allocate((long) ATTRIBUTES.length * Long.BYTES);
            long[] words = new long[ATTRIBUTES.length];
            for (int i = 0; i < words.length; i++) {
                words[i] = scratch.int64(0);
                RawMemory.setInt(names + (long) i * Integer.BYTES, ATTRIBUTES[i]);
                RawMemory.setLong(places + (long) i * Long.BYTES, words[i]);
            }
            Driver.run(Libcuda.cuPointerGetAttributes, words.length, names, places, address);
            Arrays.setAll(words, i -> RawMemory.getLong(words[i]));
            return new Pointer((int) words[0], words[1], (int) words[2], words[3] != 0, words[4] != 0);
        }
    }

    /// One allocation, or one mapping of the virtual memory API.
    record Allocation(long start, long size) {
        /// Returns null if nothing is mapped at the address.
        static @Nullable Allocation around(Context context, long address) {
            try (Scratch scratch = new Scratch()) {
                long start = scratch.int64(0);
                long size = scratch.int64(0);
                return context.attempt(Libcuda.cuMemGetAddressRange_v2, start, size, address) == CUDA_SUCCESS
                        ? new Allocation(RawMemory.getLong(start), RawMemory.getLong(size))
                        : null;
            }
        }

        long end() {
            return start + size;
        }
    }
}
