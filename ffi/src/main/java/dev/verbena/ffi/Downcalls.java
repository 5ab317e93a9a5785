package dev.verbena.ffi;

import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/// Makes method handles for prototypes, and invokes them off the fast path.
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

    /// Calls a handle from [#link], narrowing each argument and widening the result.
    static long invoke(MethodHandle handle, long function, @Nullable MemorySegment errno, long[] arguments) {
        MethodType type = handle.type();
        int first = errno == null ? 1 : 2;
        if (type.parameterCount() != first + arguments.length) {
            throw new AssertionError(arguments.length + " arguments do not fit " + type);
        }
        Object[] boxed = new Object[type.parameterCount()];
        boxed[0] = MemorySegment.ofAddress(function);
        if (errno != null) {
            boxed[1] = errno;
        }
        for (int i = 0; i < arguments.length; i++) {
            boxed[first + i] = narrow(arguments[i], type.parameterType(first + i));
        }
        try {
            return handle.invokeWithArguments(boxed) instanceof Number result ? result.longValue() : 0;
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    private static Object narrow(long value, Class<?> type) {
        if (type == long.class) {
            return value;
        }
        if (type == int.class) {
            return (int) value;
        }
        if (type == short.class) {
            return (short) value;
        }
        return (byte) value;
    }
}
