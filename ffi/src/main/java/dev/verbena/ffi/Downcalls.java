package dev.verbena.ffi;

import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/// Makes method handles for prototypes.
public final class Downcalls {
    private Downcalls() {}

    /// Rethrows what `invokeExact` threw. A downcall cannot throw a checked exception.
    public static RuntimeException rethrow(Throwable thrown) {
        if (thrown instanceof RuntimeException unchecked) {
            throw unchecked;
        }
        throw thrown instanceof Error error ? error : new AssertionError(thrown);
    }

    /// The handle takes the function's address, then the errno block if one is captured, then the arguments.
    @SuppressWarnings("restricted")
    static MethodHandle link(Prototype prototype, Linker.Option... options) {
        return Linker.nativeLinker().downcallHandle(prototype.descriptor(), options);
    }

    /// The linker keeps an argument's arena open, and a C function ignores an argument that it does not declare.
    @SuppressWarnings("restricted")
    static MethodHandle linkHoldingSegment(Prototype prototype) {
        return Linker.nativeLinker().downcallHandle(prototype.descriptor().appendArgumentLayouts(ValueLayout.ADDRESS));
    }
}
