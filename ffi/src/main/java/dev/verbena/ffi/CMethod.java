package dev.verbena.ffi;

import dev.verbena.ffi.libc.Errno;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;

/// A function pointer in a C struct, such as a slot of an operations table. Thread-safe.
public final class CMethod {
    private final CField slot;
    private final Prototype prototype;

    CMethod(CField slot, Prototype prototype) {
        this.slot = slot;
        this.prototype = prototype;
    }

    public CField slot() {
        return slot;
    }

    public Prototype prototype() {
        return prototype;
    }

    /// Calls the function in a table, off the fast path.
    ///
    /// @return the result, or `-ENOSYS` if the slot is empty
    public long call(long table, long... arguments) {
        long function = table == 0 ? 0 : slot.get(table);
        return function == 0 ? -Errno.ENOSYS : SlowCalls.call(prototype, function, arguments);
    }

    /// Like [#call], for a function that fails as [CFunction#callForErrno] describes.
    public long callForErrno(long table, long... arguments) {
        long function = table == 0 ? 0 : slot.get(table);
        return function == 0 ? -Errno.ENOSYS : SlowCalls.callForErrno(prototype, function, arguments);
    }

    /// Returns a handle that takes the function from a [CallTarget], then the arguments.
    ///
    /// @param critical skips the thread-state transition. The whole JVM waits for a critical call at
    ///     its next safepoint, so the function must never block.
    public MethodHandle handle(boolean critical) {
        return critical ? Downcalls.link(prototype, Linker.Option.critical(false)) : Downcalls.link(prototype);
    }
}
