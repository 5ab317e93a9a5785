package dev.verbena.core.worker;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.NativeAccess;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Time;
import dev.verbena.ffi.libc.Time.timespec;
import java.lang.invoke.MethodHandle;

/// A clock that is cheap enough for every poll, and moves in steps of 1 to 10 ms. Belongs to the worker's thread.
final class CoarseClock {
    private static final boolean NATIVE = NativeAccess.obstacle() == null;
    private static final long MILLISECOND_OR_SO = 1 << 20;

    /// Every poll writes the reading, so it shares its cache lines with nothing.
    private static final int ROOM = 128;

    private final NativeBlocks blocks = new NativeBlocks();

    /// Where the reading goes, or 0 once closed.
    private long address;

    private static final class Native {
        static final MethodHandle CLOCK_GETTIME = Time.clock_gettime.criticalHandle();
    }

    CoarseClock() {
        address = NATIVE ? blocks.allocate(ROOM, ROOM).address() : 0;
    }

    /// Returns a time on the scale of `System.nanoTime`, and up to one step behind it.
    long nanos() {
        if (!NATIVE || address == 0) {
            return System.nanoTime() & -MILLISECOND_OR_SO;
        }
        try {
            var _ = (int) Native.CLOCK_GETTIME.invokeExact(Time.CLOCK_MONOTONIC_COARSE, address);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
        long struct = RawMemory.bounded(address);
        return timespec.tv_sec.get(struct) * 1_000_000_000 + timespec.tv_nsec.get(struct);
    }

    void close() {
        address = 0;
        blocks.free();
    }
}
