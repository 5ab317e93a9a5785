package dev.verbena.ffi.libc;

import static dev.verbena.ffi.NativeLibrary.LIBC;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CStruct;

/// The C library's loader, memory, signal and descriptor functions, under their C names.
public final class Libc {
    public static final int RTLD_NOW = 2;
    public static final int PROT_READ = 1;
    public static final int PROT_WRITE = 2;
    public static final int PROT_EXEC = 4;
    public static final int MAP_SHARED = 1;
    public static final int MAP_PRIVATE = 2;
    public static final int MAP_FIXED = 0x10;
    public static final int MAP_ANONYMOUS = 0x20;
    public static final int O_NONBLOCK = 0x800;
    public static final int O_CLOEXEC = 0x80000;
    public static final int FIONBIO = 0x5421;
    public static final int RLIMIT_NOFILE = 7;
    public static final int RLIMIT_MEMLOCK = 8;
    public static final int MADV_DONTNEED = 4;
    public static final int MADV_REMOVE = 9;
    public static final int MADV_HUGEPAGE = 14;

    public static final CFunction dlopen = LIBC.function("void *dlopen(const char *, int)");
    public static final CFunction dlsym = LIBC.function("void *dlsym(void *, const char *)");
    public static final CFunction dlvsym = LIBC.function("void *dlvsym(void *, const char *, const char *)");
    public static final CFunction dlerror = LIBC.function("char *dlerror(void)");
    public static final CFunction getenv = LIBC.function("char *getenv(const char *)");
    public static final CFunction setenv = LIBC.function("int setenv(const char *, const char *, int)");
    public static final CFunction sigaction =
            LIBC.function("int sigaction(int, const struct sigaction *, struct sigaction *)");
    public static final CFunction strerror = LIBC.function("char *strerror(int)");
    public static final CFunction __errno_location = LIBC.function("int *__errno_location(void)");
    public static final CFunction calloc = LIBC.function("void *calloc(size_t, size_t)");
    public static final CFunction free = LIBC.function("void free(void *)");
    public static final CFunction memmove = LIBC.function("void *memmove(void *, const void *, size_t)");
    public static final CFunction mmap = LIBC.function("void *mmap(void *, size_t, int, int, int, off_t)");
    public static final CFunction munmap = LIBC.function("int munmap(void *, size_t)");
    public static final CFunction madvise = LIBC.function("int madvise(void *, size_t, int)");
    public static final CFunction sched_getcpu = LIBC.function("int sched_getcpu(void)");
    public static final CFunction getpagesize = LIBC.function("int getpagesize(void)");
    public static final CFunction pread = LIBC.function("ssize_t pread(int, void *, size_t, off_t)");
    public static final CFunction mprotect = LIBC.function("int mprotect(void *, size_t, int)");
    public static final CFunction read = LIBC.function("ssize_t read(int, void *, size_t)");
    public static final CFunction write = LIBC.function("ssize_t write(int, const void *, size_t)");
    public static final CFunction close = LIBC.function("int close(int)");
    public static final CFunction ioctl = LIBC.variadic("int ioctl(int, unsigned long, ...)", "int *");
    public static final CFunction getrlimit = LIBC.function("int getrlimit(unsigned int, struct rlimit *)");
    public static final CFunction pthread_spin_unlock = LIBC.function("int pthread_spin_unlock(volatile int *)");

    public static final class sigaction {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField sa_handler = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.skip(18, 8).size();
    }

    public static final class iovec {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField iov_base = LAYOUT.pointer();
        public static final CField iov_len = LAYOUT.int64();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class rlimit {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField rlim_cur = LAYOUT.int64();
        public static final int SIZE = LAYOUT.skip(1, 8).size();
    }

    private Libc() {}
}
