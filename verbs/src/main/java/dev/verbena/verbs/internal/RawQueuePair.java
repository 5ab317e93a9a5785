package dev.verbena.verbs.internal;

import dev.verbena.verbs.AddressHandle;
import dev.verbena.verbs.Ece;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import org.jspecify.annotations.Nullable;

/// A provider's queue pair. Attributes are an `ibv_qp_attr` with its mask, already checked against the state.
public interface RawQueuePair {
    /// What [dev.verbena.verbs.QueuePair.Builder] was told.
    record Options(
            ProtectionDomain domain,
            QueuePair.Type type,
            RawCompletionQueue sendCompletions,
            RawCompletionQueue receiveCompletions,
            @Nullable RawSharedQueue shared,
            int sendSize,
            int sendBuffers,
            int receiveSize,
            int receiveBuffers,
            int inlineSize,
            boolean extended) {}

    /// Returns the address of its native object.
    long handle();

    int number();

    int inlineSize();

    RequestPoster sends();

    /// Called only if it has a receive queue of its own.
    RequestPoster receives();

    /// Returns what a UD request names an address handle by.
    default long destination(AddressHandle to) {
        return Internals.get().handleOf(to).address();
    }

    void query(long attributes, int mask);

    /// Returns 0, or an error number for the caller to explain. No post overlaps a step to `RESET`.
    long modify(QueuePair.State from, long attributes, int mask);

    Ece ece();

    void setEce(Ece wanted);

    void destroy();
}
