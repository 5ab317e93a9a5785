package dev.verbena.mlx5;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Pages;
import dev.verbena.verbs.internal.Calls;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// Another device's memory, which Java may be unable to touch. Immutable. It is only a description, with nothing to
/// close. Each umem that is made from it runs its callbacks once, as it is destroyed.
public final class DeviceMemory {
    /// -1 for peer memory.
    final int descriptor;

    /// An offset into the dmabuf, or else an address.
    final long start;

    final long size;
    final @Nullable MemorySegment mapping;
    final Runnable released;

    private DeviceMemory(int descriptor, long start, long size, @Nullable MemorySegment mapping, Runnable released) {
        if (start < 0 || size < 1) {
            throw new IllegalArgumentException("device memory needs a positive size, and a start that is not negative");
        }
        this.descriptor = descriptor;
        this.start = start;
        this.size = size;
        this.mapping = mapping;
        this.released = released;
    }

    /// Describes part of a dmabuf. Once it is registered the kernel keeps it alive, and the descriptor may be closed.
    public static DeviceMemory dmabuf(int descriptor, long offset, long size) {
        return new DeviceMemory(
                Calls.inRange("a descriptor", descriptor, 0, Integer.MAX_VALUE), offset, size, null, () -> {});
    }

    /// Describes memory at a GPU's own address, on the caller's promise that it stays allocated until `released`
    /// has run. It needs a kernel module such as nvidia-peermem.
    public static DeviceMemory peerKeptAliveByCaller(long address, long size, Runnable released) {
        return new DeviceMemory(-1, address, size, null, requireNonNull(released, "released"));
    }

    /// Adds a way for the CPU to reach the same bytes, so that Java can drive queues there. The caller promises
    /// that it stays mapped until `unmapped` has run.
    public DeviceMemory withMappingKeptAliveByCaller(MemorySegment view, Runnable unmapped) {
        Pages.requireWritableNative(view);
        requireNonNull(unmapped, "unmapped");
        if (view.byteSize() != size) {
            throw new IllegalArgumentException("the mapping has " + view.byteSize() + " bytes, and the memory " + size);
        }
        return new DeviceMemory(descriptor, start, size, view, () -> {
            unmapped.run();
            released.run();
        });
    }
}
