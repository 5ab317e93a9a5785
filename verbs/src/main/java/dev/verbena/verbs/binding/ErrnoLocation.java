package dev.verbena.verbs.binding;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;

/// Where the C library keeps the calling thread's errno.
public final class ErrnoLocation {
    public static final CFunction errno_location = NativeLibrary.LIBC.function("int *__errno_location(void)");

    private ErrnoLocation() {}
}
