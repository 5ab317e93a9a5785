package dev.verbena.ffi;

import static dev.verbena.ffi.libc.Membarrier.MEMBARRIER_CMD_PRIVATE_EXPEDITED;
import static dev.verbena.ffi.libc.Membarrier.MEMBARRIER_CMD_QUERY;
import static dev.verbena.ffi.libc.Membarrier.MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED;
import static dev.verbena.ffi.libc.Membarrier.SYS_membarrier;

import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Membarrier;

/// Makes every thread of this process run a full memory fence. Thread-safe.
final class ProcessFence {
    /// False without native access, before Linux 4.14, and in a sandbox that refuses the call.
    static final boolean AVAILABLE = NativeAccess.obstacle() == null && isOffered();

    private ProcessFence() {}

    /// Returns once all have. Call it only if it is [#AVAILABLE].
    static void run() {
        if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0) {
            return;
        }
        // Registering takes milliseconds, so a process that never needs the fence does without.
        long result = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
        if (result == 0) {
            result = membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
        }
        if (result != 0) {
            throw new IllegalStateException("another thread cannot take over, because membarrier failed ("
                    + Errno.describe((int) -result) + "); have the sandbox allow all of its commands, or none");
        }
    }

    private static boolean isOffered() {
        long commands = membarrier(MEMBARRIER_CMD_QUERY);
        return commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
    }

    private static long membarrier(int command) {
        return Membarrier.syscall.callForErrno(SYS_membarrier, command, 0, 0);
    }
}
