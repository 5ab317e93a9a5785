package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_UMEM_MASK_DMABUF;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_umem;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_umem_in;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.mlx5.direct.Place;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.internal.Calls;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Pinned memory that holds rings and doorbell records. Thread-safe. It closes with its device, and closing it closes
/// the queues and objects that use it.
public final class Umem extends Resource {
    /// Sets a range of memory to one byte.
    interface Filler {
        void fill(long offset, long length, byte value);
    }

    /// Every page size from 4 KiB up.
    private static final long PAGE_SIZES = -4096;

    private final int id;
    private final long size;
    private final long address;
    private final @Nullable MemorySegment mapping;
    private final Filler filler;

    private Umem(VerbsDevice device, long umem, DeviceMemory memory, long address, Filler filler) {
        super(device, "umem", umem, () -> {
            Calls.run(Mlx5dv.mlx5dv_devx_umem_dereg, umem);
            memory.released.run();
        });
        this.address = address;
        this.filler = filler;
        id = mlx5dv_devx_umem.umem_id.getInt(umem);
        size = memory.size;
        mapping = memory.mapping;
    }

    static Umem register(Devx devx, DeviceMemory memory) {
        MemorySegment view = memory.mapping;
        long address = memory.descriptor < 0 ? memory.start : view == null ? 0 : view.address();
        return register(devx, memory, address, (offset, length, value) -> {
            if (view != null) {
                RawMemory.ALL.asSlice(view.address() + offset, length).fill(value);
            }
        });
    }

    static Umem register(Devx devx, DeviceMemory memory, long address, Filler filler) {
        return Handles.childOf(devx.device, List.of(), () -> {
            long umem =
                    memory.descriptor < 0 ? devx.registerUmem(memory.start, memory.size) : registerDmabuf(devx, memory);
            return new Umem(devx.device, umem, memory, address, filler);
        });
    }

    /// Returns the number that commands name it by.
    public int id() {
        return id;
    }

    public long size() {
        return size;
    }

    /// Returns the memory.
    ///
    /// @throws UnsupportedOperationException if the CPU cannot reach it
    public MemorySegment segment() {
        if (mapping == null) {
            throw new UnsupportedOperationException(
                    "this memory has no CPU view here; map it, or use its device's API");
        }
        return mapping;
    }

    Place.Supply supplyAt(long offset) {
        return (length, fill) -> {
            if (length > size - offset) {
                throw new IllegalArgumentException("this queue needs " + length + " bytes at offset " + offset
                        + ", and the umem has " + size + " in all; give it more room");
            }
            long mapped = mapping == null ? 0 : mapping.address() + offset;
            if ((mapped - (mapping == null ? 0 : offset)) % 4096 != 0) {
                throw new IllegalArgumentException("the umem's memory must start on a page");
            }
            filler.fill(offset, length, fill);
            return new Place(id, offset, mapped, address == 0 ? 0 : address + offset);
        };
    }

    private static long registerDmabuf(Devx devx, DeviceMemory memory) {
        try (Scratch scratch = new Scratch()) {
            long request = scratch.allocate(mlx5dv_devx_umem_in.ROOM);
            mlx5dv_devx_umem_in.addr.set(request, memory.start);
            mlx5dv_devx_umem_in.size.set(request, memory.size);
            mlx5dv_devx_umem_in.access.set(request, IBV_ACCESS_LOCAL_WRITE);
            mlx5dv_devx_umem_in.pgsz_bitmap.set(request, PAGE_SIZES);
            mlx5dv_devx_umem_in.comp_mask.set(request, MLX5DV_UMEM_MASK_DMABUF);
            mlx5dv_devx_umem_in.dmabuf_fd.set(request, memory.descriptor);
            return Calls.create(Mlx5dv.mlx5dv_devx_umem_reg_ex, devx.context, request);
        }
    }
}
