package dev.verbena.verbs;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.binding.Rdmacm.rdma_conn_param;
import dev.verbena.verbs.internal.Calls;
import org.jspecify.annotations.Nullable;

/// What one side brings to [CmId#connect] or [CmId#accept]. Belongs to one thread.
public final class ConnectionParameters {
    private byte[] privateData = {};
    private int incomingReads = 1;
    private int outgoingReads = 1;
    private int retries = 7;
    private int notReadyRetries = 7;
    private @Nullable QueuePair ownPair;

    /// Starts with no private data, one read in each direction, and 7 of each kind of retry.
    public ConnectionParameters() {}

    /// Sets bytes for the peer's event: on RC, up to 56 with `connect` and 196 with `accept`.
    public ConnectionParameters privateData(byte[] data) {
        privateData = data.clone();
        return this;
    }

    /// Sets how many reads and atomics may be in progress, from the peer and to it.
    public ConnectionParameters reads(int incoming, int outgoing) {
        incomingReads = Calls.inRange("incoming reads", incoming, 0, 254);
        outgoingReads = Calls.inRange("outgoing reads", outgoing, 0, 254);
        return this;
    }

    /// Sets both sides' [QueuePairAttributes#retries]. Only the connecting side's counts.
    public ConnectionParameters retries(int count) {
        retries = Calls.inRange("retries", count, 0, 7);
        return this;
    }

    /// Sets the peer's [QueuePairAttributes#notReadyRetries].
    public ConnectionParameters notReadyRetries(int count) {
        notReadyRetries = Calls.inRange("retries", count, 0, 7);
        return this;
    }

    /// Names a queue pair that the caller opened, and moves itself with [CmId#attributesFor].
    public ConnectionParameters ownQueuePair(QueuePair pair) {
        ownPair = requireNonNull(pair);
        return this;
    }

    @Override
    public String toString() {
        return "ConnectionParameters[privateData=" + privateData.length + " bytes"
                + ", incomingReads=" + incomingReads
                + ", outgoingReads=" + outgoingReads
                + ", retries=" + retries
                + ", notReadyRetries=" + notReadyRetries
                + ", ownQueuePair=" + (ownPair == null ? "none" : ownPair.number()) + "]";
    }

    boolean hasOwnPair() {
        return ownPair != null;
    }

    /// Returns an `rdma_conn_param`.
    long toNative(Scratch scratch, int mostData) {
        long struct = scratch.allocate(rdma_conn_param.SIZE);
        rdma_conn_param.private_data.set(struct, scratch.bytes(privateData));
        rdma_conn_param.private_data_len.set(
                struct, Calls.inRange("the private data's length", privateData.length, 0, mostData));
        rdma_conn_param.responder_resources.set(struct, incomingReads);
        rdma_conn_param.initiator_depth.set(struct, outgoingReads);
        rdma_conn_param.retry_count.set(struct, retries);
        rdma_conn_param.rnr_retry_count.set(struct, notReadyRetries);
        if (ownPair != null) {
            rdma_conn_param.qp_num.set(struct, ownPair.number());
            rdma_conn_param.srq.set(struct, ownPair.sharesReceives() ? 1 : 0);
        }
        return struct;
    }
}
