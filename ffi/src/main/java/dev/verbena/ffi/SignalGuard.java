package dev.verbena.ffi;

import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Libc.sigaction;
import java.util.Map;
import java.util.function.LongSupplier;

/// Keeps native libraries from taking the JVM's signals.
///
/// The JVM uses SIGSEGV for null checks, stack checks and safepoints, so a library that treats it as
/// a crash ends the process. There are two defences, and both are needed. Known libraries are told
/// not to install handlers, because another thread can take a signal while theirs is in place. And
/// whatever a call did install is undone when it returns.
public final class SignalGuard {
    private static final int LAST_STANDARD_SIGNAL = 31;

    /// Covers libraries that arrive as dependencies or plug-ins of the ones we load.
    private static final Map<String, String> NO_HANDLERS = Map.of(
            "IPATH_NO_BACKTRACE", "1", // libinfinipath, linked by Debian's libfabric
            "HFI_NO_BACKTRACE", "1", // older libpsm2
            "UCX_ERROR_SIGNALS", "", // libucs, pulled in by libfabric's ucx provider
            "UCX_DEBUG_SIGNO", "0");

    private SignalGuard() {}

    /// Runs a native call, and puts back every signal handler that it replaced.
    ///
    /// Calls are serialized, or one could save the handler that another is about to remove.
    public static synchronized long around(LongSupplier call) {
        try (Scratch scratch = new Scratch()) {
            long saved = scratch.allocate((LAST_STANDARD_SIGNAL + 1L) * sigaction.SIZE);
            for (long signal = 1; signal <= LAST_STANDARD_SIGNAL; signal++) {
                Libc.sigaction.call(signal, 0, saved + signal * sigaction.SIZE);
            }
            try {
                return call.getAsLong();
            } finally {
                restore(saved, scratch.allocate(sigaction.SIZE));
            }
        }
    }

    static synchronized void setDefaults(Map<String, String> more) {
        NO_HANDLERS.forEach(Environment::setDefault);
        more.forEach(Environment::setDefault);
    }

    private static void restore(long saved, long current) {
        for (long signal = 1; signal <= LAST_STANDARD_SIGNAL; signal++) {
            long before = saved + signal * sigaction.SIZE;
            Libc.sigaction.call(signal, 0, current);
            if (sigaction.sa_handler.get(current) != sigaction.sa_handler.get(before)) {
                Libc.sigaction.call(signal, before, 0);
            }
        }
    }
}
