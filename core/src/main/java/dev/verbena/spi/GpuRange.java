package dev.verbena.spi;

import dev.verbena.Region;
import dev.verbena.ffi.Lifetime;
import org.jspecify.annotations.Nullable;

/// Memory on a GPU, which the CPU must never touch, and the ways to move its bytes. Thread-safe.
///
/// The module that made it supplies all that is particular to the GPU. Callers keep its region alive.
public interface GpuRange {
    long address();

    long size();

    /// Returns the GPU's number in this process.
    int ordinal();

    /// Returns why no adapter can reach it, as for memory that migrates, or null if one may try.
    @Nullable
    String whyNoAdapter();

    /// Returns null if the driver gives no dmabuf for it. The first call makes one, which lasts as long as the
    /// memory.
    @Nullable
    Dmabuf dmabuf();

    /// Makes copies to and from some host memory fast, until that is closed.
    void pin(Memory host);

    /// Starts a copy from the GPU. It waits for no kernel.
    Copy startRead(long offset, long hostAddress, long length);

    /// Starts a copy to the GPU. Once that is done, a kernel that starts afterwards sees the bytes.
    Copy startWrite(long offset, long hostAddress, long length);

    /// Returns why other processes cannot be given a [#handle], or null if they can.
    @Nullable
    String whyNoHandle();

    /// Returns what another process of this host passes to [#map]. It opens the whole range.
    byte[] handle();

    /// Maps part of another process's range, for copies to and from this one and its like.
    ///
    /// @param handle from the peer, so not to be trusted
    /// @throws RuntimeException with the reason, if it cannot be mapped here
    Mapping map(byte[] handle, long offset, long length);

    /// A descriptor that covers the whole pages around a range.
    ///
    /// @param offset where the range's first byte lies in it
    record Dmabuf(int descriptor, long offset) {}

    /// A copy that is under way. Its methods throw if the GPU has failed.
    interface Copy {
        boolean isDone();

        void await();

        /// Gives it back for reuse. Call it once, when the copy is done or has failed.
        void release();
    }

    /// Another process's memory on a GPU.
    interface Mapping {
        /// Returns whether it can be used with a range.
        boolean suits(GpuRange local);

        /// Copies, and returns when that is done. The caller has checked both ranges.
        void copy(GpuRange local, long localOffset, long offset, long length, boolean toPeer);

        /// Safe to call twice.
        void close();
    }

    /// Every fabric implements this, so that a GPU's module can make regions in it.
    interface Registrar {
        /// Makes a region that keeps the memory's owner alive, and is closed with it.
        Region register(GpuRange range, Lifetime owner);
    }
}
