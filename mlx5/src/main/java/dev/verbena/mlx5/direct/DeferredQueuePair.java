package dev.verbena.mlx5.direct;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RESET;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_SIGNALED;

import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_attr;
import dev.verbena.verbs.internal.Request;
import dev.verbena.verbs.internal.RequestPoster;

/// A DEVX queue pair whose posts only write entries. A GPU's stream stores the record and rings the doorbell.
///
/// Its counts belong to the thread that posts.
public final class DeferredQueuePair extends DirectQueuePair {
    private long sendsWritten;
    private long sendsSignaled;
    private long receivesWritten;
    private long doorbellValue;

    /// A stream stores only eight bytes, so BlueFlame would be wasted on it.
    public DeferredQueuePair(Devx devx, Options options, Place.Supplies supplies) {
        super(devx, options, supplies, false);
    }

    public long sendsWritten() {
        return sendsWritten;
    }

    /// Returns how many of the sends will have a completion if all goes well.
    public long sendsSignaled() {
        return sendsSignaled;
    }

    public long receivesWritten() {
        return receivesWritten;
    }

    /// Returns the record's word that announces every send so far, as memory holds it.
    public int sendRecord() {
        return Integer.reverseBytes(sends.producer() & 0xFFFF);
    }

    /// As [#sendRecord].
    public int receiveRecord() {
        return Integer.reverseBytes((int) receivesWritten & 0xFFFF);
    }

    /// Returns what to store to the doorbell, after [#sendRecord].
    public long doorbellValue() {
        return doorbellValue;
    }

    @Override
    public RequestPoster sends() {
        return this::writeSends;
    }

    @Override
    public RequestPoster receives() {
        return (requests, from, to) -> {
            int next = receives.write(requests, from, to);
            receivesWritten += next - from;
            return next;
        };
    }

    @Override
    public synchronized long modify(QueuePair.State from, long attributes, int mask) {
        if (ibv_qp_attr.qp_state.getInt(attributes) == IBV_QPS_RESET) {
            throw new UnsupportedOperationException(
                    "a stream may still ring this queue pair, so it cannot be reset; close it and open another");
        }
        return super.modify(from, attributes, mask);
    }

    @Override
    public void retire(int sent, int received) {
        throw new UnsupportedOperationException("a stream's queue pair frees its places in StreamQueuePair.poll");
    }

    private int writeSends(Request[] requests, int from, int to) {
        int next = from;
        for (; next < to; next++) {
            long first = sends.write(requests[next]);
            if (first == 0) {
                break;
            }
            doorbellValue = first;
            sendsWritten++;
            sendsSignaled += (requests[next].flags & IBV_SEND_SIGNALED) != 0 ? 1 : 0;
        }
        return next;
    }
}
