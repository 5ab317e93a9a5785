package dev.verbena.spi;

import dev.verbena.ffi.Lifetime;

/// What every region also is, for a GPU that copies to and from it.
public interface Pinnable {
    Lifetime lifetime();

    /// Returns what is registered for its operations, of which it may be a part.
    Memory registered();

    /// Returns whether touching it can raise SIGBUS, which native code would not survive.
    boolean mayShrink();
}
