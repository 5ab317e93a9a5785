package dev.verbena.core.worker;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.NativeAccess;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Time;
import dev.verbena.ffi.libc.Time.timespec;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// A clock that is cheap enough for every poll, and moves in steps of 1 to 10 ms. Belongs to the worker's thread.
final class CoarseClock {
    private static final boolean NATIVE = NativeAccess.obstacle() == null;
    private static final long MILLISECOND_OR_SO = 1 << 20;

    /// Every poll writes the reading, so it shares its cache lines with nothing.
    private static final int ROOM = 128;

    @SuppressWarnings("UnusedVariable") // It keeps the memory at `address` alive.
    private final MemorySegment reading;

    private final long address;

    private static final class Native {
        static final MethodHandle CLOCK_GETTIME = Time.clock_gettime.criticalHandle();
    }

    CoarseClock() {
        reading = NATIVE ? Arena.ofAuto().allocate(ROOM, ROOM) : MemorySegment.NULL;
        address = reading.address();
    }

    /// Returns a time on the scale of `System.nanoTime`, and up to one step behind it.
    long nanos() {
        if (!NATIVE) {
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
}
