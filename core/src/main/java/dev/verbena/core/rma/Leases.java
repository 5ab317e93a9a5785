package dev.verbena.core.rma;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.endpoint.Session;
import dev.verbena.core.memory.LocalShare;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import java.util.HashMap;
import java.util.Map;

/// The shares that one session's peer has leased.
///
/// A lease serves a device that was opened after the key was made, or one that cannot be trusted to
/// check and revoke keys. It keeps the memory alive until the peer has given it back.
public final class Leases {
    private static final int MOST = 65_536;
    private static final String CLOSED = "the share is closed, or the key is wrong; ask the peer for a new key";

    private final Session session;
    private final Device device;
    private final Map<Integer, LocalShare.Lease> held = new HashMap<>();

    public Leases(Session session, Device device) {
        this.session = session;
        this.device = device;
    }

    public void onLease(int id, Decoder body) {
        if (held.containsKey(id)) {
            throw Frames.violation("it asked for a lease twice");
        }
        LocalShare share = session.loop.fabric.shares.find(body.int64());
        if (held.size() == MOST) {
            revoke(id, "more than " + MOST + " remote regions are open; close some");
            return;
        }
        LocalShare.Lease lease;
        try {
            lease = share == null ? null : share.lease(device, () -> session.loop.post(() -> revoke(id, CLOSED)));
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
        session.sendControl(Frames.GRANT, id, grant.bytes(lease.descriptor()));
    }

    public void onReturn(int id) {
        LocalShare.Lease lease = held.remove(id);
        if (lease != null) {
            lease.end(true);
        }
    }

    /// Ends every lease. The link has been destroyed.
    public void endAll(boolean peerHasFinished) {
        for (LocalShare.Lease lease : held.values()) {
            try {
                lease.end(peerHasFinished);
            } catch (RuntimeException e) {
                Failures.LOG.log(System.Logger.Level.WARNING, "releasing a region failed", e);
            }
        }
        held.clear();
    }

    private void revoke(int id, String reason) {
        session.sendControl(Frames.REVOKE, id, new Encoder().text(reason));
    }
}
