package dev.verbena.spi.support;

import dev.verbena.TransportException;

/// A receiver's account of the credits that it gives one sender, in bytes or in buffers.
///
/// Every link has a small floor. A sender that runs out is given a larger window, once, if the
/// worker's pool still has one to give. Belongs to the worker's thread.
public final class ReceiveWindow {
    /// How many messages that carry only credits can be on their way, each needing a spare buffer. Each
    /// returns at least half a window, so that is two before the window grows and two after.
    public static final int MOST_RETURNS_IN_FLIGHT = 4;

    /// The larger windows that one worker can afford.
    public static final class Pool {
        private final int floor;
        private final int ceiling;
        private int grants;

        public Pool(int floor, int ceiling, int grants) {
            this.floor = floor;
            this.ceiling = ceiling;
            this.grants = grants;
        }
    }

    private final Pool pool;
    private int size;
    private int unspent;
    private int owed;
    private boolean starved;

    public ReceiveWindow(Pool pool) {
        this.pool = pool;
        size = pool.floor;
        unspent = size;
    }

    /// Counts an arrival.
    ///
    /// @param lastCredit the sender said that it has run out
    /// @throws TransportException if the sender had no credit for it
    public void arrived(int cost, boolean lastCredit) {
        if (cost > unspent) {
            throw new TransportException(TransportException.Kind.PROTOCOL, "the peer sent more than it had credit for");
        }
        unspent -= cost;
        starved |= lastCredit;
    }

    /// Counts a message that the user is done with.
    ///
    /// @return how much the window grew. The link must have room for that before it next sends credits.
    public int consumed(int cost) {
        int growth = 0;
        if (starved && size < pool.ceiling && pool.grants > 0) {
            pool.grants--;
            growth = pool.ceiling - size;
            size = pool.ceiling;
        }
        starved = false;
        owed += cost + growth;
        return growth;
    }

    /// Returns the credits that the next outgoing header should carry.
    public int owed() {
        return owed;
    }

    /// Returns whether so much is owed that it is worth a message of its own.
    public boolean isDue() {
        return owed >= size / 2;
    }

    /// Records that [#owed] has been sent.
    public void paid() {
        unspent += owed;
        owed = 0;
    }

    public void close() {
        if (size > pool.floor) {
            size = pool.floor;
            pool.grants++;
        }
    }
}
