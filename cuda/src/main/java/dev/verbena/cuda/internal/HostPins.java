package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CUDA_SUCCESS;
import static dev.verbena.cuda.binding.Libcuda.CU_MEMHOSTREGISTER_PORTABLE;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.Undo;
import dev.verbena.spi.Device;
import dev.verbena.spi.Memory;
import dev.verbena.spi.Pinnable;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;

/// Pins host memory for CUDA, as one more of its registrations, so that it is unpinned before it is freed.
///
/// A pin serves every context. It is made in a primary one, which nobody can destroy under it. If CUDA refuses, as
/// it does for memory that is pinned already, copies work all the same.
final class HostPins implements Device {
    /// By `CUdevice`. Replaced, never changed.
    private static volatile HostPins[] all = {};

    private final int device;

    private HostPins(int device) {
        this.device = device;
    }

    static void pin(Memory host, int device) {
        var _ = host.registration(device < all.length ? all[device] : add(device));
    }

    /// Pins a region, and returns the address of a range of it. The caller holds its lifetime.
    static long addressIn(Region region, long offset, long length, boolean written, int device) {
        MemorySegment memory = region.segment();
        Objects.checkFromIndexSize(offset, length, memory.byteSize());
        Pinnable host = (Pinnable) region;
        if (host.mayShrink() || (written && memory.isReadOnly())) {
            throw new IllegalArgumentException(
                    host.mayShrink()
                            ? "a file's region cannot be pinned; copy its segment"
                            : "the region is read-only; copy into another");
        }
        pin(host.registered(), device);
        return memory.address() + offset;
    }

    @Override
    public String name() {
        return "";
    }

    @Override
    public Revocation revocation() {
        return Revocation.IMMEDIATE;
    }

    @Override
    public Registration register(Memory memory) {
        Context context = Context.primary(device);
        long address = memory.segment().address();
        boolean pinned;
        try (Undo undo = new Undo()) {
            undo.add(context::release);
            pinned = context.attempt(Libcuda.cuMemHostRegister_v2, address, memory.size(), CU_MEMHOSTREGISTER_PORTABLE)
                    == CUDA_SUCCESS;
            var _ = undo.keep();
        }
        return new Registration() {
            @Override
            public boolean isOpen() {
                return true;
            }

            @Override
            public void close() {
                if (pinned) {
                    context.cleanUp(Libcuda.cuMemHostUnregister, address);
                }
                context.release();
            }
        };
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        throw new UnsupportedOperationException("no peer reaches memory through a pin");
    }

    private static synchronized HostPins add(int device) {
        HostPins[] known = all;
        HostPins[] more = new HostPins[Math.max(known.length, device + 1)];
        Arrays.setAll(more, i -> i < known.length ? known[i] : new HostPins(i));
        all = more;
        return more[device];
    }
}
