package dev.verbena.mlx5.direct;

import static dev.verbena.ffi.libc.Errno.EPERM;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.MachineCode;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.verbs.VerbsException;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/// Orders stores to memory and to the device's registers.
///
/// On x86-64 Java's full fence does. On aarch64 it orders only among processors, so the barrier there is a
/// call to a `dsb st`. `-Dverbena.mlx5.barrier=call` takes that route on x86-64 too, to an `sfence`.
final class Barrier {
    /// `dsb st` and `ret`.
    static final String AARCH64 = "9f3e03d5c0035fd6";

    /// `sfence` and `ret`.
    static final String X86_64 = "0faef8c3";

    private static final boolean ON_ARM = System.getProperty("os.arch", "").equals("aarch64");
    private static final boolean CALLS = ON_ARM || "call".equals(System.getProperty("verbena.mlx5.barrier"));
    static final boolean FENCES_LINES = CALLS || !ThreadGuard.fenceLastHolders();
    private static final @Nullable MethodHandle INSTRUCTION = CALLS ? link() : null;

    private Barrier() {}

    /// Throws unless there is a barrier that is strong enough.
    static void require() {
        if (CALLS && INSTRUCTION == null) {
            throw new VerbsException(
                    EPERM, "doorbells need a page of executable memory here, which this process is denied; use verbs");
        }
    }

    static void stores() {
        if (INSTRUCTION == null) {
            VarHandle.fullFence();
            return;
        }
        try {
            INSTRUCTION.invokeExact();
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// An x86-64 core sends a write-combining buffer on its way as soon as it is full, but another core's doorbell
    /// could overtake it. So it needs a fence only before another thread posts, which a take-over usually sees to.
    static void afterWholeLines() {
        if (FENCES_LINES) {
            stores();
        }
    }

    private static @Nullable MethodHandle link() {
        try {
            return MachineCode.link(HexFormat.of().parseHex(ON_ARM ? AARCH64 : X86_64));
        } catch (IOException denied) {
            return null;
        }
    }
}
