package dev.verbena;

/// What a peer may do to a shared range.
public enum Access {
    READ,
    /// Reads, writes and atomics.
    READ_WRITE
}
