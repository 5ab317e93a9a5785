package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.LongBinaryOperator;

/// Makes C function pointers that call Java.
public final class Upcalls {
    private Upcalls() {}

    /// Returns a function of two 64-bit integers or pointers, valid for as long as the arena.
    ///
    /// An exception that reached C would end the JVM, so it is logged and the function returns 0.
    @SuppressWarnings("restricted")
    public static long of(LongBinaryOperator function, Arena arena) {
        MethodHandle target;
        try {
            target = MethodHandles.lookup()
                    .findStatic(
                            Upcalls.class,
                            "call",
                            MethodType.methodType(long.class, LongBinaryOperator.class, long.class, long.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Upcalls.call is missing", e);
        }
        return Linker.nativeLinker()
                .upcallStub(target.bindTo(function), FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG), arena)
                .address();
    }

    @SuppressWarnings("UnusedMethod") // Found by name.
    private static long call(LongBinaryOperator function, long first, long second) {
        try {
            return function.applyAsLong(first, second);
        } catch (Throwable t) {
            System.getLogger("dev.verbena").log(System.Logger.Level.WARNING, "a callback from native code failed", t);
            return 0;
        }
    }
}
