package dev.verbena.mlx5.direct;

import dev.verbena.verbs.internal.Calls;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/// The tokens of a queue's outstanding requests. One thread posts while another may poll.
///
/// It is on the Java heap, so a completion that comes after its queue is destroyed touches nothing freed.
final class Ledger implements ReceiveTokens {
    private static final VarHandle RETIRED = retiredHandle();

    private final int capacity;

    /// For each slot of the ring, the token of the request that begins there, and how many were posted by then.
    private final long[] entries;

    private final int mask;
    private int posted;
    private int retired;

    /// Takes the ring's number of slots, a power of two, and how many requests are sure to fit.
    Ledger(int slots, int capacity) {
        this.capacity = capacity;
        entries = new long[2 * slots];
        mask = slots - 1;
    }

    Ledger emptied() {
        return new Ledger(mask + 1, capacity);
    }

    boolean isFull() {
        return outstanding() >= capacity;
    }

    void add(int counter, long token) {
        int at = 2 * (counter & mask);
        entries[at] = token;
        entries[at + 1] = ++posted;
    }

    long tokenAt(int counter) {
        return entries[2 * (counter & mask)];
    }

    /// Ends the request at a completion's counter, and all before it.
    void retireThrough(int counter) {
        RETIRED.setRelease(this, (int) entries[2 * (counter & mask) + 1]);
    }

    /// A queue pair's own receives complete in order.
    @Override
    public long take(int counter) {
        long token = tokenAt(retired);
        retireThrough(retired);
        return token;
    }

    /// Ends the oldest requests, whose completions someone else took.
    void retire(int count) {
        RETIRED.setRelease(this, retired + Calls.inRange("the number of finished requests", count, 0, outstanding()));
    }

    private int outstanding() {
        return posted - (int) RETIRED.getAcquire(this);
    }

    private static VarHandle retiredHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(Ledger.class, "retired", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Ledger.retired is missing", e);
        }
    }
}
