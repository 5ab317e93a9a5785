package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.memory.GpuShare;
import dev.verbena.core.memory.LocalShare;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The shares that one endpoint's peer has leased.
///
/// A lease serves a device that was opened after the key was made, or one that cannot be trusted to
/// check and revoke keys. It keeps the memory alive until the peer has given it back. The answer also tells a peer
/// which route a GPU's memory takes, if the key does not.
final class Leases {
    // The flags of a grant.
    static final int WRITABLE = 1;

    /// The reason follows, and then descriptors only if they are for IPC.
    static final int STAGED = 2;

    private static final int MOST = 65_536;
    private static final String CLOSED = "the share is closed, or the key is wrong; ask the peer for a new key";

    private final RemoteMemory.Owner owner;
    private final DefaultWorker worker;
    private final Rails rails;
    private final boolean sharesGpuHandles;

    /// Each has a lease for each rail, or null for a rail that has failed.
    private final Map<Integer, LocalShare.@Nullable Lease[]> held = new HashMap<>();

    Leases(RemoteMemory.Owner owner, DefaultWorker worker, Rails rails, boolean sharesGpuHandles) {
        this.sharesGpuHandles = sharesGpuHandles;
        this.owner = owner;
        this.worker = worker;
        this.rails = rails;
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
        if (share == null) {
            revoke(id, CLOSED);
            return;
        }
        LocalShare.@Nullable Lease[] leases = new LocalShare.Lease[rails.count()];
        held.put(id, leases);
        try {
            // The first release ends its request here, and knows no staging.
            owner.sendControl(Frames.GRANT, id, grant(share, id, leases, body.hasMore()));
        } catch (TransportException e) {
            onReturn(id);
            revoke(id, Failures.reason(e));
        }
    }

    void onReturn(int id) {
        LocalShare.@Nullable Lease[] leases = held.remove(id);
        for (int rail = 0; leases != null && rail < leases.length; rail++) {
            end(leases, rail, true);
        }
    }

    /// Ends the leases on a rail that has been destroyed.
    void endOn(int rail) {
        held.values().forEach(leases -> end(leases, rail, false));
    }

    /// Ends every lease. The links have been destroyed.
    void endAll(boolean peerHasFinished) {
        for (LocalShare.@Nullable Lease[] leases : held.values()) {
            IntStream.range(0, leases.length).forEach(rail -> end(leases, rail, peerHasFinished));
        }
        held.clear();
    }

    private Encoder grant(LocalShare share, int id, LocalShare.@Nullable Lease[] leases, boolean peerStages) {
        GpuShare gpu = share.gpu();
        String obstacle = share.obstacleFor(rails.device());
        boolean byIpc = gpu != null && sharesGpuHandles && peerStages;
        if (byIpc) {
            obstacle = requireNonNull(gpu).range.whyNoHandle();
        }
        try {
            if (obstacle == null) {
                Encoder grant = head(share, byIpc ? "IPC needs a GPU's memory at both ends" : null);
                for (int rail = 0; rail < leases.length; rail++) {
                    grant.bytes(lease(share, id, rail, leases));
                }
                return grant;
            }
        } catch (TransportException refused) {
            if (gpu == null || refused.kind() == TransportException.Kind.ACCESS) {
                throw refused;
            }
            IntStream.range(0, leases.length).forEach(rail -> end(leases, rail, true));
            obstacle = Failures.reason(refused);
        }
        if (!peerStages) {
            throw new TransportException(
                    TransportException.Kind.ACCESS,
                    "the memory is a GPU's, and " + obstacle + "; upgrade Verbena at this end, which cannot stage it");
        }
        return head(share, obstacle);
    }

    private static Encoder head(LocalShare share, @Nullable String whyStaged) {
        int flags = (share.access() == Access.READ_WRITE ? WRITABLE : 0) | (whyStaged == null ? 0 : STAGED);
        Encoder grant = new Encoder().int64(share.size()).int8(flags);
        return whyStaged == null ? grant : grant.text(whyStaged);
    }

    /// Returns the descriptor, which is empty for a rail that has failed.
    private byte[] lease(LocalShare share, int id, int rail, LocalShare.@Nullable Lease[] leases) {
        Device device = rails.deviceOf(rail);
        if (device == null) {
            return new byte[0];
        }
        LocalShare.Lease lease = share.lease(device, () -> worker.post(() -> revoke(id, CLOSED)));
        if (lease == null) {
            throw new TransportException(TransportException.Kind.ACCESS, CLOSED);
        }
        leases[rail] = lease;
        return lease.descriptor();
    }

    private static void end(LocalShare.@Nullable Lease[] leases, int rail, boolean confirmed) {
        LocalShare.Lease lease = leases[rail];
        leases[rail] = null;
        try {
            if (lease != null) {
                lease.end(confirmed);
            }
        } catch (RuntimeException e) {
            Failures.LOG.log(System.Logger.Level.WARNING, "releasing a region failed", e);
        }
    }

    private void revoke(int id, String reason) {
        owner.sendControl(Frames.REVOKE, id, new Encoder().text(reason));
    }
}
