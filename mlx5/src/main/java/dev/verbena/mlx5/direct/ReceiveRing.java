package dev.verbena.mlx5.direct;

import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_RCV_DBR;

import dev.verbena.verbs.internal.RawQueuePair;
import dev.verbena.verbs.internal.Request;
import dev.verbena.verbs.internal.RequestPoster;

/// A queue pair's own receive queue. Belongs to one thread at a time.
final class ReceiveRing implements RequestPoster {
    /// A receive queue's sizes. One that is shared, or absent, takes no bytes here.
    record Shape(int logEntries, int logUnits, boolean present) {
        static Shape of(RawQueuePair.Options options) {
            if (options.shared() != null || options.receiveSize() == 0) {
                return new Shape(0, 0, false);
            }
            int logUnits = Ring.log2Ceiling(options.receiveBuffers());
            // The send queue follows it, and starts on a block.
            return new Shape(Math.max(Ring.log2Ceiling(options.receiveSize()), 2 - logUnits), logUnits, true);
        }

        int stride() {
            return Ring.UNIT << logUnits;
        }

        int entries() {
            return present ? 1 << logEntries : 0;
        }

        int bytes() {
            return entries() * stride();
        }
    }

    private final Shape shape;
    private final long ring;
    private final long record;
    private Ledger ledger;
    private int producer;

    /// Whether the queue pair has left its reset state.
    volatile boolean ready;

    ReceiveRing(Shape shape, long ring, long record) {
        this.shape = shape;
        this.ring = ring;
        this.record = record + MLX5_RCV_DBR * Integer.BYTES;
        ledger = new Ledger(1 << shape.logEntries(), shape.entries());
    }

    Ledger ledger() {
        return ledger;
    }

    void reset() {
        ready = false;
        producer = 0;
        ledger = ledger.emptied();
    }

    @Override
    public int post(Request[] requests, int from, int to) {
        int next = write(requests, from, to);
        Ring.publish(record, producer & 0xFFFF);
        return next;
    }

    /// As [#post], and leaves the record to the caller.
    int write(Request[] requests, int from, int to) {
        if (!ready) {
            throw RequestPoster.refusal(EINVAL, 0);
        }
        int next = from;
        for (; next < to && !ledger.isFull(); next++) {
            long slot = producer & (shape.entries() - 1);
            Ring.putScatterList(ring + slot * shape.stride(), 1 << shape.logUnits(), requests[next]);
            ledger.add(producer++, requests[next].token);
        }
        return next;
    }
}
