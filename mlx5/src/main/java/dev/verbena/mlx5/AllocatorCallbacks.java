package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_CTX_ATTR_BUF_ALLOCATORS;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Pages;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Upcalls;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_ctx_allocators;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.VendorResource;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/// A [RingAllocator] as C functions, which last as long as the device.
final class AllocatorCallbacks implements VendorResource {
    private static final int PAGE = 4096;

    private final Arena stubs = Arena.ofShared();
    private boolean installed;

    /// A second allocator would be asked to free the first one's memory.
    synchronized void install(long context, RingAllocator allocator) {
        if (installed) {
            throw new IllegalStateException("this device already has a ring allocator");
        }
        Map<Long, MemorySegment> given = new ConcurrentHashMap<>();
        try (Scratch scratch = new Scratch()) {
            long functions = scratch.allocate(mlx5dv_ctx_allocators.SIZE);
            mlx5dv_ctx_allocators.alloc.set(
                    functions,
                    Upcalls.of(
                            (size, _) -> {
                                MemorySegment memory = allocator.allocate(size);
                                Pages.requireWritableNative(memory);
                                if (memory.byteSize() < size || memory.address() % PAGE != 0) {
                                    allocator.free(memory);
                                    throw new IllegalArgumentException(
                                            "a ring needs " + size + " bytes that start on a page, not " + memory);
                                }
                                given.put(memory.address(), memory);
                                return memory.address();
                            },
                            stubs));
            mlx5dv_ctx_allocators.free.set(
                    functions,
                    Upcalls.of(
                            (address, _) -> {
                                allocator.free(requireNonNull(given.remove(address)));
                                return 0;
                            },
                            stubs));
            Calls.run(Mlx5dv.mlx5dv_set_context_attr, context, MLX5DV_CTX_ATTR_BUF_ALLOCATORS, functions);
            installed = true;
        }
    }

    @Override
    public void free() {
        stubs.close();
    }
}
