package dev.verbena.verbs.internal;

/// A provider's completion channel. Calls do not overlap.
public interface RawChannel {
    int descriptor();

    /// Takes one event without waiting, and returns its queue's [RawCompletionQueue#handle], or 0 if there is none.
    long next();

    void destroy();
}
