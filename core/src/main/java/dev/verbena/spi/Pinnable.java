package dev.verbena.spi;

import dev.verbena.ffi.Lifetime;

/// Every region implements this, so that a GPU can pin its memory and copy to and from it.
public interface Pinnable {
    Lifetime lifetime();

    /// Returns the memory that is registered for this region's operations. The region may be only a part of it.
    Memory registered();

    /// Returns whether touching it can raise SIGBUS, which native code would not survive.
    boolean mayShrink();
}
