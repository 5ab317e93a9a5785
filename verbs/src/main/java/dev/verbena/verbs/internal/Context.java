package dev.verbena.verbs.internal;

import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;

import dev.verbena.ffi.CMethod;
import dev.verbena.ffi.CallTarget;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context;
import dev.verbena.verbs.binding.VerbsObjects.verbs_context;
import java.lang.foreign.MemorySegment;

/// An `ibv_context`, and the way to its provider's functions.
public record Context(long address) {
    /// What `abi_compat` holds in a context that has extended functions in front of it.
    private static final long EXTENDED = -1;

    /// Calls a function in front of the context, or returns `-EOPNOTSUPP` if the provider has too few.
    public long callExtended(CMethod method, long... arguments) {
        long table = address - verbs_context.context.offset();
        long needed = (long) ibv_context.SIZE
                + verbs_context.context.offset()
                - method.slot().offset();
        Calls.presetErrno();
        return ibv_context.abi_compat.get(address) == EXTENDED && verbs_context.sz.get(table) >= needed
                ? method.callForErrno(table, arguments)
                : -EOPNOTSUPP;
    }

    MemorySegment operation(CMethod method) {
        return new CallTarget(method).in(ibv_context.ops.in(address));
    }
}
