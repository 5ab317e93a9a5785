package dev.verbena;

import dev.verbena.spi.MemoryAccount;

/// How much memory a fabric had at some moment, in bytes. Immutable.
public sealed interface MemoryUsage permits MemoryAccount.Snapshot {
    /// Returns what it has allocated outside the heap: regions, pools, rings and buffers. Pages take up room only
    /// once they are touched.
    long allocated();

    /// Returns what it has registered with devices that pin memory. As for `ulimit -l`, a range that is registered
    /// twice counts twice.
    long pinned();

    /// Returns how much of files, and of peers' memory, it has mapped.
    long mapped();

    /// Returns [Fabric.Builder#memoryLimit], or `Long.MAX_VALUE`.
    long limit();
}
