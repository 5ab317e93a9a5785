package dev.verbena.ffi.libc;

import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.ffi.libc.Errno.EPERM;
import static dev.verbena.ffi.libc.Libc.RLIMIT_MEMLOCK;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Libc.rlimit;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/// The limit on pinned memory, which devices report only as "out of memory".
public final class Memlock {
    private static final int CAP_IPC_LOCK = 14;

    /// The kernel gives the first user namespace this fixed number.
    private static final String FIRST_NAMESPACE = "user:[4026531837]";

    private Memlock() {}

    /// Returns this process's limit in bytes, or -1 if it has none or may ignore it.
    public static long limit() {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.allocate(rlimit.SIZE);
            Libc.getrlimit.call(RLIMIT_MEMLOCK, result);
            long limit = rlimit.rlim_cur.get(result);
            return limit < 0 || mayIgnoreLimit() ? -1 : limit;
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

    /// A capability in any other user namespace counts for nothing here.
    private static boolean mayIgnoreLimit() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/ns/user"))
                            .toString()
                            .equals(FIRST_NAMESPACE)
                    && Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1).stream()
                            .filter(line -> line.startsWith("CapEff:"))
                            .anyMatch(line -> new BigInteger(
                                            line.substring(line.indexOf(':') + 1)
                                                    .strip(),
                                            16)
                                    .testBit(CAP_IPC_LOCK));
        } catch (IOException unknown) {
            return false;
        }
    }
}
