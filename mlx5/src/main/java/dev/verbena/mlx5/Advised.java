package dev.verbena.mlx5;

import dev.verbena.ffi.CFunction;
import dev.verbena.verbs.internal.Calls;

/// Calls functions that explain a refusal only by an error number, and adds the usual causes.
final class Advised {
    private Advised() {}

    /// Calls a function that returns an object, or null with errno set.
    static long create(CFunction function, String advice, long... arguments) {
        long result = Calls.attempt(function, arguments);
        if (result < 0) {
            throw Calls.failure(function.prototype().name(), result, "; " + advice);
        }
        return result;
    }

    /// Calls a function that returns 0 or an error number.
    static void run(CFunction function, String advice, long... arguments) {
        long status = Calls.attempt(function, arguments);
        if (status != 0) {
            throw Calls.failure(function.prototype().name(), status, "; " + advice);
        }
    }
}
