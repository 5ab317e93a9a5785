package dev.verbena.ffi.libc;

import static dev.verbena.ffi.NativeLibrary.LIBC;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CStruct;

/// The C library's clocks, under their C names.
public final class Time {
    public static final int CLOCK_MONOTONIC_COARSE = 6;

    public static final CFunction clock_gettime = LIBC.function("int clock_gettime(int, struct timespec *)");

    public static final class timespec {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField tv_sec = LAYOUT.int64();
        public static final CField tv_nsec = LAYOUT.int64();
        public static final int SIZE = LAYOUT.size();
    }

    private Time() {}
}
