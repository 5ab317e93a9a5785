package dev.verbena.core.rma;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.memory.LocalShare;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import java.util.HashMap;
import java.util.Map;

/// The shares that one endpoint's peer has leased.
///
/// A lease serves a device that was opened after the key was made, or one that cannot be trusted to
/// check and revoke keys. It keeps the memory alive until the peer has given it back.
final class Leases {
    private static final int MOST = 65_536;
    private static final String CLOSED = "the share is closed, or the key is wrong; ask the peer for a new key";

    private final RemoteMemory.Owner owner;
    private final DefaultWorker worker;
    private final Device device;
    private final Map<Integer, LocalShare.Lease> held = new HashMap<>();

    Leases(RemoteMemory.Owner owner, DefaultWorker worker, Device device) {
        this.owner = owner;
        this.worker = worker;
        this.device = device;
    }

    void onLease(int id, Decoder body) {
        if (held.containsKey(id)) {
            throw Frames.violation("it asked for a lease twice");
        }
        LocalShare share = worker.shares.find(body.int64());
        if (held.size() == MOST) {
            revoke(id, "more than " + MOST + " remote regions are open; close some");
            return;
        }
        LocalShare.Lease lease;
        try {
            lease = share == null ? null : share.lease(device, () -> worker.post(() -> revoke(id, CLOSED)));
        } catch (TransportException e) {
            revoke(id, Failures.reason(e));
            return;
        }
        if (share == null || lease == null) {
            revoke(id, CLOSED);
            return;
        }
        held.put(id, lease);
        Encoder grant = new Encoder().int64(share.size()).int8(share.access() == Access.READ_WRITE ? 1 : 0);
        owner.sendControl(Frames.GRANT, id, grant.bytes(lease.descriptor()));
    }

    void onReturn(int id) {
        LocalShare.Lease lease = held.remove(id);
        if (lease != null) {
            lease.end(true);
        }
    }

    /// Ends every lease. The link has been destroyed.
    void endAll(boolean peerHasFinished) {
        for (var each = held.values().iterator(); each.hasNext(); ) {
            LocalShare.Lease lease = each.next();
            each.remove();
            try {
                lease.end(peerHasFinished);
            } catch (RuntimeException e) {
                Failures.LOG.log(System.Logger.Level.WARNING, "releasing a region failed", e);
            }
        }
    }

    private void revoke(int id, String reason) {
        owner.sendControl(Frames.REVOKE, id, new Encoder().text(reason));
    }
}
