package dev.verbena.verbs.transport;

import dev.verbena.spi.support.Slots;
import dev.verbena.spi.support.Slots.Slot;
import org.jspecify.annotations.Nullable;

/// What one connection's outstanding requests hold. A completion ends its request and all before it.
final class SendQueue {
    static final int DEPTH = 48;

    // What a request is for. These are not an enum, since storing a reference costs more.
    static final byte PACKET = 0;
    static final byte PIECE = 1;
    static final byte ATOMIC = 2;
    static final byte BATCHED_WRITE = 3;
    static final byte END_OF_BATCH = 4;
    static final byte PROOF = 5;

    /// Requests that hold nothing need no completion, except to free their places in the queue.
    private static final int SIGNAL_EVERY = 16;

    /// A power of two, no less than the depth.
    static final int PLACES = 64;

    private final Slots slots;
    private final @Nullable Slot[] buffers = new Slot[PLACES];
    private final int[] numbers = new int[PLACES];
    private final byte[] purposes = new byte[PLACES];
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

    /// Notes a request. The number is a piece's transfer, or where a batch of writes ends.
    void posted(@Nullable Slot buffer, byte purpose, int number) {
        int place = placeOf(next++);
        buffers[place] = buffer;
        numbers[place] = number;
        purposes[place] = purpose;
    }

    int numberOf(long token) {
        return numbers[placeOf(token)];
    }

    /// Ends the requests up to a token, and returns that one's purpose.
    byte complete(long token) {
        if (token < oldest || token >= next) {
            return PACKET;
        }
        for (; oldest <= token; oldest++) {
            Slot buffer = buffers[placeOf(oldest)];
            if (buffer != null) {
                slots.give(buffer);
            }
        }
        return purposes[placeOf(token)];
    }

    /// Gives every buffer back. The queue pair has been destroyed.
    void release() {
        complete(next - 1);
    }
}
