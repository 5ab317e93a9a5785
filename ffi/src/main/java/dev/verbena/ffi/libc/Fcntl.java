package dev.verbena.ffi.libc;

import static dev.verbena.ffi.NativeLibrary.LIBC;

import dev.verbena.ffi.CFunction;

/// Linux's functions for files that are only memory, under their C names.
public final class Fcntl {
    public static final int O_RDONLY = 0;
    public static final int O_WRONLY = 1;
    public static final int O_RDWR = 2;
    public static final int O_PATH = 0x20_0000;
    public static final int MFD_CLOEXEC = 1;
    public static final int MFD_ALLOW_SEALING = 2;
    public static final int F_DUPFD_CLOEXEC = 1030;
    public static final int F_ADD_SEALS = 1033;
    public static final int F_GET_SEALS = 1034;
    public static final int F_SEAL_SEAL = 1;
    public static final int F_SEAL_SHRINK = 2;
    public static final int F_SEAL_GROW = 4;
    public static final int SEEK_END = 2;

    public static final CFunction memfd_create = LIBC.function("int memfd_create(const char *, unsigned int)");
    public static final CFunction open = LIBC.variadic("int open(const char *, int, ...)", "unsigned int");
    public static final CFunction fcntl = LIBC.variadic("int fcntl(int, int, ...)", "int");
    public static final CFunction fchmod = LIBC.function("int fchmod(int, unsigned int)");
    public static final CFunction ftruncate = LIBC.function("int ftruncate(int, off_t)");
    public static final CFunction fallocate = LIBC.function("int fallocate(int, int, off_t, off_t)");
    public static final CFunction lseek = LIBC.function("off_t lseek(int, off_t, int)");
    public static final CFunction pipe2 = LIBC.function("int pipe2(int *, int)");
    public static final CFunction geteuid = LIBC.function("unsigned int geteuid(void)");

    private Fcntl() {}
}
