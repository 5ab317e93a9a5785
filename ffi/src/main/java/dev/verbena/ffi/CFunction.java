package dev.verbena.ffi;

import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/// A function that a library exports. Declaring one loads nothing. Thread-safe.
///
/// [#call] and [#callForErrno] suit set-up code. A fast path keeps a [#handle] in a static
/// final field instead.
public final class CFunction {
    private final NativeLibrary library;
    private final Prototype prototype;
    private final @Nullable String version;

    // Racing threads find the same one.
    private volatile long address;

    CFunction(NativeLibrary library, Prototype prototype, @Nullable String version) {
        this.library = library;
        this.prototype = prototype;
        this.version = version;
    }

    public Prototype prototype() {
        return prototype;
    }

    /// Returns whether the library loads and has this function.
    public boolean exists() {
        try {
            return address() != 0;
        } catch (UnavailableException absent) {
            return false;
        }
    }

    /// Throws [UnavailableException] unless the function exists.
    public void require() {
        var _ = address();
    }

    /// Calls the function.
    ///
    /// @throws UnavailableException if it or its library is missing
    public long call(long... arguments) {
        return SlowCalls.call(prototype, address(), arguments);
    }

    /// Calls a function that fails by setting errno and returning -1 or a null pointer.
    ///
    /// @return the result, or the negated errno
    public long callForErrno(long... arguments) {
        return SlowCalls.callForErrno(prototype, address(), arguments);
    }

    /// Returns a handle that takes the arguments.
    public MethodHandle handle() {
        return Downcalls.link(prototype).bindTo(MemorySegment.ofAddress(address()));
    }

    /// Returns a handle that takes the arguments and then a segment, whose arena cannot close during the call.
    public MethodHandle handleHoldingSegment() {
        return Downcalls.linkHoldingSegment(prototype).bindTo(MemorySegment.ofAddress(address()));
    }

    /// Returns a cheaper handle, for a function that returns at once. The JVM's safepoints wait for the call.
    public MethodHandle criticalHandle() {
        return Downcalls.link(prototype, Linker.Option.critical(false)).bindTo(MemorySegment.ofAddress(address()));
    }

    /// Returns a handle that takes an [ErrnoBlock] and then the arguments.
    public MethodHandle handleForErrno() {
        return Downcalls.link(prototype, Linker.Option.captureCallState("errno"))
                .bindTo(MemorySegment.ofAddress(address()));
    }

    private long address() {
        if (address == 0) {
            address = library.symbol(prototype.name(), version);
        }
        return address;
    }
}
