package dev.verbena.verbs.internal;

import static dev.verbena.ffi.libc.Errno.EAGAIN;
import static dev.verbena.ffi.libc.Errno.EINTR;
import static dev.verbena.ffi.libc.Errno.EIO;
import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.ErrnoBlock;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.UnavailableException;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Memlock;
import dev.verbena.verbs.Ece;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.binding.ErrnoLocation;
import dev.verbena.verbs.binding.VerbsStructs.ibv_ece;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.function.ToIntFunction;

/// Turns the libraries' three ways of failing into one exception.
public final class Calls {
    private Calls() {}

    /// Calls a function that returns an object, or null with errno set.
    public static long create(CFunction function, long... arguments) {
        return created(function.prototype().name(), attempt(function, arguments));
    }

    /// Queues and regions pin memory, so a refusal of any of them may be the memlock limit's.
    public static long created(String function, long result) {
        if (result < 0) {
            throw failure(function, result, Memlock.advice((int) -result, "the new object needs more"));
        }
        return result;
    }

    /// Calls a function that returns 0, or else an error number, or -1 with errno set.
    public static void run(CFunction function, long... arguments) {
        check(function.prototype().name(), attempt(function, arguments));
    }

    public static void check(String function, long status) {
        if (status != 0) {
            throw failure(function, status, "");
        }
    }

    public static long attempt(CFunction function, long... arguments) {
        try {
            function.require();
            presetErrno();
            return function.callForErrno(arguments);
        } catch (UnavailableException e) {
            throw new VerbsException(ENOSYS, requireNonNull(e.getMessage()));
        }
    }

    /// Sets errno to `EIO` before a call. The libraries sometimes fail without setting it, and an earlier call's errno
    /// would then be reported.
    static void presetErrno() {
        RawMemory.setInt(ErrnoLocation.errno_location.call(), EIO);
    }

    /// Throws unless a read of a channel failed only for want of events. A broken one stays readable, so a wait
    /// that went on would spin.
    public static void requireMerelyEmpty(String function, MemorySegment errnoBlock) {
        int errno = ErrnoBlock.read(errnoBlock);
        if (errno != EAGAIN && errno != EINTR) {
            throw failure(function, errno, "; the device was removed or reset, so open it again");
        }
    }

    public static Pages allocate(long size) {
        if (size < 1) {
            throw new IllegalArgumentException("a region needs a positive size, not " + size);
        }
        try {
            return new Pages(size);
        } catch (IOException e) {
            throw new VerbsException(ENOMEM, "could not allocate " + size + " bytes (" + e.getMessage() + ")");
        }
    }

    /// Takes an error number of either sign.
    public static VerbsException failure(String function, long error, String advice) {
        int errno = (int) Math.abs(error);
        return new VerbsException(errno, function + " failed: " + Errno.describe(errno) + advice);
    }

    /// Runs a call that may read and change an `ibv_ece`, and returns what it left.
    public static Ece exchange(CFunction function, long object, Ece given) {
        try (Scratch scratch = new Scratch()) {
            long struct = scratch.allocate(ibv_ece.SIZE);
            ibv_ece.vendor_id.set(struct, given.vendorId());
            ibv_ece.options.set(struct, given.options());
            run(function, object, struct);
            return new Ece(ibv_ece.vendor_id.getInt(struct), ibv_ece.options.getInt(struct));
        }
    }

    public static String describe(CFunction describer, int value) {
        return RawMemory.getString(describer.call(value));
    }

    /// Returns the constant with a number, or the last one, which is `UNKNOWN`.
    public static <T> T decode(T[] constants, ToIntFunction<T> code, int value) {
        for (T constant : constants) {
            if (code.applyAsInt(constant) == value) {
                return constant;
            }
        }
        return constants[constants.length - 1];
    }

    public static int inRange(String name, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(name + " must be from " + least + " to " + most + ", not " + value);
        }
        return (int) value;
    }

    @SuppressWarnings("ReferenceEquality")
    public static void requireSame(Object expected, Object actual, String complaint) {
        if (expected != actual) {
            throw new IllegalArgumentException(complaint);
        }
    }
}
