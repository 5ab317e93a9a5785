package dev.verbena.verbs.transport;

import dev.verbena.spi.support.Slots;
import dev.verbena.spi.support.Slots.Slot;
import org.jspecify.annotations.Nullable;

/// What one connection's outstanding requests hold. A completion ends its request and all before it.
final class SendQueue {
    static final int DEPTH = 48;

    static final int NO_TRANSFER = -1;

    /// Requests that hold nothing need no completion, except to free their places in the queue.
    private static final int SIGNAL_EVERY = 16;

    /// A power of two, no less than the depth.
    private static final int PLACES = 64;

    private final Slots slots;
    private final @Nullable Slot[] buffers = new Slot[PLACES];
    private final int[] transfers = new int[PLACES];
    private final boolean[] atomic = new boolean[PLACES];
    private long oldest;
    private long next;

    SendQueue(Slots slots) {
        this.slots = slots;
    }

    boolean isFull() {
        return next - oldest == DEPTH;
    }

    /// Returns the next request's token.
    long token() {
        return next;
    }

    boolean needsSignal() {
        return next % SIGNAL_EVERY == SIGNAL_EVERY - 1;
    }

    static int placeOf(long token) {
        return (int) token & (PLACES - 1);
    }

    void posted(@Nullable Slot buffer, int transferId, boolean isAtomic) {
        int place = placeOf(next++);
        buffers[place] = buffer;
        transfers[place] = transferId;
        atomic[place] = isAtomic;
    }

    boolean isAtomic(long token) {
        return atomic[placeOf(token)];
    }

    /// Ends the requests up to a token, and returns that one's transfer. Transfers are always signaled.
    int complete(long token) {
        if (token < oldest || token >= next) {
            return NO_TRANSFER;
        }
        for (; oldest <= token; oldest++) {
            Slot buffer = buffers[placeOf(oldest)];
            if (buffer != null) {
                slots.give(buffer);
            }
        }
        return transfers[placeOf(token)];
    }

    /// Gives every buffer back. The queue pair has been destroyed.
    void release() {
        complete(next - 1);
    }
}
