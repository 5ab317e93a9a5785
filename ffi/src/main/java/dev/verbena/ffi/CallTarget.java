package dev.verbena.ffi;

import java.lang.foreign.MemorySegment;

/// One caller's view of a [CMethod]. Belongs to one thread at a time.
///
/// A downcall takes its target as a segment. Making one for each call is garbage whenever the JIT
/// fails to remove it, so the last one is kept for as long as the table still holds that function.
public final class CallTarget {
    private final int offset;
    private long address;
    private MemorySegment function = MemorySegment.NULL;

    public CallTarget(CMethod method) {
        offset = method.slot().offset();
    }

    /// Returns the function in a table. Calling an empty slot's throws `IllegalArgumentException`.
    public MemorySegment in(long table) {
        long current = RawMemory.getLong(table + offset);
        if (current != address) {
            address = current;
            function = MemorySegment.ofAddress(current);
        }
        return function;
    }
}
