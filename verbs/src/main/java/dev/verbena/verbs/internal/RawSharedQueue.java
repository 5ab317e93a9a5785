package dev.verbena.verbs.internal;

/// A provider's shared receive queue.
public interface RawSharedQueue {
    /// Returns the address of its native object.
    long handle();

    RequestPoster receives();

    void destroy();
}
