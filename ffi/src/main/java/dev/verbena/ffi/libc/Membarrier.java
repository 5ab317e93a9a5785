package dev.verbena.ffi.libc;

import static dev.verbena.ffi.NativeLibrary.LIBC;

import dev.verbena.ffi.CFunction;

/// Linux's membarrier(2), under its C names. The C library has no wrapper for it.
public final class Membarrier {
    public static final int SYS_membarrier = System.getProperty("os.arch", "").equals("amd64") ? 324 : 283;
    public static final int MEMBARRIER_CMD_QUERY = 0;
    public static final int MEMBARRIER_CMD_PRIVATE_EXPEDITED = 8;
    public static final int MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED = 16;

    public static final CFunction syscall = LIBC.variadic("long syscall(long, ...)", "int", "unsigned int", "int");

    private Membarrier() {}
}
