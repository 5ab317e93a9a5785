package dev.verbena.verbs.internal;

import org.jspecify.annotations.Nullable;

/// A provider's completion queue. Only [#noticed] may overlap another call.
public interface RawCompletionQueue {
    /// A flag of our own. `ibv_wc` has no place for a flow tag, so a success keeps it in `vendor_err`.
    int WITH_FLOW_TAG = 1 << 30;

    /// What [dev.verbena.verbs.CompletionQueue.Builder] was told.
    record Options(int size, @Nullable RawChannel channel, int vector, boolean extended, boolean timestamps) {}

    /// Returns the address of its native object.
    long handle();

    int size();

    void resize(int size);

    /// Fills up to as many `ibv_wc`s as there are timestamps, and returns how many, or -1 on failure.
    int poll(long entries, long[] timestamps);

    void arm(boolean solicitedOnly);

    /// Says that its channel gave an event for it.
    default void noticed() {}

    void destroy();
}
