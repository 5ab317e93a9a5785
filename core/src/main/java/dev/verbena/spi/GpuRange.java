package dev.verbena.spi;

import dev.verbena.Region;
import dev.verbena.ffi.Lifetime;

/// Memory on a GPU, which the CPU must never touch.
///
/// @param dmabuf a descriptor whose offset 0 is at the address, or [#NO_DMABUF]
public record GpuRange(long address, long size, int dmabuf) {
    public static final int NO_DMABUF = -1;

    /// What every fabric also is.
    public interface Registrar {
        /// Makes a region that keeps the memory's owner alive, and is closed with it.
        Region register(GpuRange range, Lifetime owner);
    }
}
