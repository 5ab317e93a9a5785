package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_COMPLETION;
import static dev.verbena.ofi.binding.Constants.FI_DELIVERY_COMPLETE;

import dev.verbena.ffi.CallTarget;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ofi.binding.DataCalls;
import dev.verbena.ofi.binding.Tables.fi_ops_msg;
import dev.verbena.ofi.binding.Tables.fi_ops_rma;
import dev.verbena.ofi.binding.Tables.fi_ops_tagged;
import dev.verbena.ofi.binding.Tables.fid_ep;
import java.lang.foreign.MemorySegment;

/// Finds and calls one endpoint's posting functions. Checks nothing.
///
/// Calls are compared by identity, not switched on, so that the JIT folds the choice for a constant one.
final class EndpointCalls {
    private final long endpoint;
    private final boolean critical;
    private final CallTarget send = new CallTarget(fi_ops_msg.send);
    private final CallTarget recv = new CallTarget(fi_ops_msg.recv);
    private final CallTarget inject = new CallTarget(fi_ops_msg.inject);
    private final CallTarget tsend = new CallTarget(fi_ops_tagged.send);
    private final CallTarget trecv = new CallTarget(fi_ops_tagged.recv);
    private final CallTarget tinject = new CallTarget(fi_ops_tagged.inject);
    private final CallTarget read = new CallTarget(fi_ops_rma.read);
    private final CallTarget write = new CallTarget(fi_ops_rma.write);
    private final CallTarget writemsg = new CallTarget(fi_ops_rma.writemsg);
    private final WriteMessage writeMessage;

    EndpointCalls(long endpoint, boolean critical, NativeBlocks blocks) {
        this.endpoint = endpoint;
        this.critical = critical;
        writeMessage = new WriteMessage(blocks);
    }

    long post(Call call, long buffer, long length, long descriptor, long peer, long first, long second, long context) {
        if (call == Call.SEND || call == Call.RECEIVE) {
            MemorySegment function = (call == Call.SEND ? send : recv).in(fid_ep.msg.get(endpoint));
            return DataCalls.call(critical, function, endpoint, buffer, length, descriptor, peer, context);
        }
        if (call == Call.SEND_TAGGED) {
            MemorySegment function = tsend.in(fid_ep.tagged.get(endpoint));
            return DataCalls.call(critical, function, endpoint, buffer, length, descriptor, peer, first, context);
        }
        if (call == Call.WRITE_DELIVERED) {
            long message = writeMessage.fill(buffer, length, descriptor, peer, first, second, context);
            MemorySegment function = writemsg.in(fid_ep.rma.get(endpoint));
            return DataCalls.call(critical, function, endpoint, message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
        }
        MemorySegment function = call == Call.RECEIVE_TAGGED
                ? trecv.in(fid_ep.tagged.get(endpoint))
                : (call == Call.READ ? read : write).in(fid_ep.rma.get(endpoint));
        return DataCalls.call(critical, function, endpoint, buffer, length, descriptor, peer, first, second, context);
    }

    long inject(Call call, long buffer, long length, long peer, long tag) {
        return call == Call.SEND
                ? DataCalls.call(critical, inject.in(fid_ep.msg.get(endpoint)), endpoint, buffer, length, peer)
                : DataCalls.call(
                        critical, tinject.in(fid_ep.tagged.get(endpoint)), endpoint, buffer, length, peer, tag);
    }
}
