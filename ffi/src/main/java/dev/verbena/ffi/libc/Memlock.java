package dev.verbena.ffi.libc;

import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.ffi.libc.Errno.EPERM;
import static dev.verbena.ffi.libc.Libc.RLIMIT_MEMLOCK;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Libc.rlimit;

/// The limit on pinned memory, which devices report only as "out of memory".
public final class Memlock {
    private Memlock() {}

    /// Returns this process's limit in bytes, or -1 if it has none.
    public static long limit() {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.allocate(rlimit.SIZE);
            Libc.getrlimit.call(RLIMIT_MEMLOCK, result);
            return rlimit.rlim_cur.get(result);
        }
    }

    /// Returns the end of an error message for a refusal, empty if the limit cannot be the cause.
    ///
    /// @param need a clause that says what was asked for
    public static String advice(int errno, String need) {
        long limit = limit();
        if (limit < 0 || (errno != ENOMEM && errno != EPERM)) {
            return "";
        }
        return "; " + need + ", and this process may pin " + limit
                + " bytes in all, so raise the limit with `ulimit -l`, memlock in /etc/security/limits.conf, "
                + "LimitMEMLOCK in systemd or --ulimit memlock=-1 in Docker";
    }
}
