package dev.verbena.verbs.binding;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;

/// Where the C library says that the calling thread runs.
public final class Scheduler {
    public static final CFunction getcpu = NativeLibrary.LIBC.function("int getcpu(unsigned int *, unsigned int *)");

    private Scheduler() {}
}
