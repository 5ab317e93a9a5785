package dev.verbena.ffi;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Collections;

/// Calls any function off the fast path.
///
/// Linking a call of a new shape takes milliseconds, so all share one: nine 64-bit integers. On Linux for
/// x86-64 and aarch64, each integer argument has a register or an 8-byte stack slot whatever its width,
/// and a function never looks at arguments that it does not have.
final class SlowCalls {
    private static final int MOST_ARGUMENTS = 9;
    private static final Prototype WIDEST = new Prototype("long", "", Collections.nCopies(MOST_ARGUMENTS, "long"), 0);
    private static final MethodHandle CALL = Downcalls.link(WIDEST, Linker.Option.captureCallState("errno"));

    private SlowCalls() {}

    static long call(Prototype prototype, long function, long[] arguments) {
        try (Arena arena = Arena.ofConfined()) {
            return invoke(prototype, function, ErrnoBlock.allocate(arena), arguments);
        }
    }

    static long callForErrno(Prototype prototype, long function, long[] arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment errno = ErrnoBlock.allocate(arena);
            long result = invoke(prototype, function, errno, arguments);
            boolean failed = result == -1 || (result == 0 && prototype.result().endsWith("*"));
            return failed ? -Math.max(1, ErrnoBlock.read(errno)) : result;
        }
    }

    private static long invoke(Prototype prototype, long function, MemorySegment errno, long[] arguments) {
        if (arguments.length != prototype.parameters().size() || arguments.length > MOST_ARGUMENTS) {
            throw new AssertionError(arguments.length + " arguments do not fit " + prototype);
        }
        long[] a = Arrays.copyOf(arguments, MOST_ARGUMENTS);
        long result;
        try {
            result = (long) CALL.invokeExact(
                    MemorySegment.ofAddress(function), errno, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
        // Above a narrow result, the register holds anything.
        int unused =
                prototype.result().equals("void") ? -1 : Long.SIZE - Byte.SIZE * Prototype.widthOf(prototype.result());
        return unused < 0 ? 0 : result << unused >> unused;
    }
}
