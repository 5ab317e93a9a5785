package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.UnavailableException;
import dev.verbena.ffi.libc.Memlock;
import java.util.function.ToIntFunction;

/// Turns the libraries' three ways of failing into one exception.
final class Calls {
    private Calls() {}

    /// Calls a function that returns an object, or null with errno set.
    static long create(CFunction function, long... arguments) {
        return created(function.prototype().name(), attempt(function, arguments));
    }

    /// Queues and regions pin memory, so a refusal of any of them may be the memlock limit's.
    static long created(String function, long result) {
        if (result < 0) {
            throw VerbsException.of(function, result, Memlock.advice((int) -result, "the new object needs more"));
        }
        return result;
    }

    /// Calls a function that returns 0, or else an error number, or -1 with errno set.
    static void run(CFunction function, long... arguments) {
        check(function.prototype().name(), attempt(function, arguments));
    }

    static void check(String function, long status) {
        if (status != 0) {
            throw VerbsException.of(function, status, "");
        }
    }

    static long attempt(CFunction function, long... arguments) {
        try {
            return function.callForErrno(arguments);
        } catch (UnavailableException e) {
            throw new VerbsException(ENOSYS, requireNonNull(e.getMessage()));
        }
    }

    static String describe(CFunction describer, int value) {
        return RawMemory.getString(describer.call(value));
    }

    /// Returns the constant with a number, or the last one, which is `UNKNOWN`.
    static <T> T decode(T[] constants, ToIntFunction<T> code, int value) {
        for (T constant : constants) {
            if (code.applyAsInt(constant) == value) {
                return constant;
            }
        }
        return constants[constants.length - 1];
    }

    static int inRange(String name, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(name + " must be from " + least + " to " + most + ", not " + value);
        }
        return (int) value;
    }

    @SuppressWarnings("ReferenceEquality")
    static void requireSame(Object expected, Object actual, String complaint) {
        if (expected != actual) {
            throw new IllegalArgumentException(complaint);
        }
    }
}
