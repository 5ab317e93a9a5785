package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.ofi.Address;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.OfiEndpoint;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.RemoteBuffer;
import dev.verbena.spi.Device;
import dev.verbena.spi.support.Slots.Slot;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/// One link's part in a [SharedEndpoint].
///
/// Its operations cannot be cancelled without destroying the other links', so a link that is cut short lets them
/// finish. Each side starts no more, waits for its own reads and writes, and then sends [Tags#END]. If the peer
/// stays silent, the memory that they may still touch is never reused, and the link lingers to take their
/// completions.
final class SharedLinkEndpoint extends LinkEndpoint {
    /// How long the worker waits for a peer that shows no sign of life, once for all of that peer's links. A close
    /// timeout above the default raises it in proportion.
    private static final long PATIENCE_NANOS = 200_000_000;

    private static final int CLOSE_TIMEOUT_PARTS = 25;

    private static final long NAP_NANOS = 50_000;
    private static final MemorySegment END_BODY = MemorySegment.ofArray(new byte[1]);

    private final OfiLink link;
    private final WorkerQueue queue;
    private final SharedEndpoint shared;
    private final SharedLinkDevice deviceForPeer;
    private final long random = ThreadLocalRandom.current().nextLong();
    private SharedEndpoint.@Nullable Remote remote;
    private long peerTag;
    private int packetsSent;
    private int promised;
    private int pending;
    private boolean peerHasStopped;
    private boolean saidEnd;
    private boolean lingering;
    private long lingeredNanos;

    SharedLinkEndpoint(OfiLink link, WorkerQueue queue) {
        this.link = link;
        this.queue = queue;
        shared = queue.sharedEndpoint();
        deviceForPeer = new SharedLinkDevice(shared.device, queue.transport.traits.failsByPeer);
        shared.join(this);
    }

    @Override
    Address address() {
        return shared.endpoint.localAddress();
    }

    @Override
    long tag() {
        return Tags.of(link.number, random);
    }

    @Override
    void start(@Nullable Address peer, long theirTag, long token) {
        peerTag = theirTag & Tags.LINK;
        remote = shared.remoteAt(require(peer));
        remote.links.add(this);
        link.endpointOpened();
        link.connected();
    }

    @Override
    OfiEndpoint endpoint() {
        return shared.endpoint;
    }

    @Override
    OfiDevice device() {
        return shared.device;
    }

    @Override
    Device deviceForPeer() {
        return deviceForPeer;
    }

    /// Makes room for one more of the peer's packets, or returns false.
    boolean expectPacket() {
        boolean ready = false;
        promise(1);
        try {
            ready = shared.receives.refill();
            return ready;
        } finally {
            promise(ready ? 0 : -1);
        }
    }

    @Override
    boolean inject(MemorySegment source, long offset, int length) {
        return sent(shared.endpoint.injectTagged(remote().peer, source, offset, length, nextTag()));
    }

    @Override
    boolean send(MemoryRegion region, long offset, long length, long token) {
        return hasRoom()
                && sent(posted(shared.endpoint.sendTagged(remote().peer, region, offset, length, nextTag(), token)));
    }

    @Override
    boolean read(MemoryRegion region, long offset, long length, RemoteBuffer from, long remoteOffset, long token) {
        return !peerHasStopped
                && hasRoom()
                && posted(shared.endpoint.read(remote().peer, region, offset, length, from, remoteOffset, token));
    }

    @Override
    boolean write(MemoryRegion region, long offset, long length, RemoteBuffer to, long remoteOffset, long token) {
        return !peerHasStopped
                && hasRoom()
                && posted(
                        shared.endpoint.writeDelivered(remote().peer, region, offset, length, to, remoteOffset, token));
    }

    @Override
    void completed(@Nullable OfiException failure) {
        pending--;
        shared.count(remote(), -1);
        if (failure != null && queue.transport.traits.failsByPeer) {
            List.copyOf(remote().links).forEach(sibling -> sibling.cutOff(failure));
        }
        advanceEnd();
        var _ = lingering && linger(0);
    }

    void onReceived(Slot slot, long tag, long length, @Nullable OfiException failure) {
        if (remote != null) {
            remote.silent = false;
        }
        if (failure == null && (tag & Tags.END) == 0 && !link.hasEnded()) {
            promise(-1);
            link.onPacket((int) tag & Tags.SEQUENCE, slot, length);
            return;
        }
        queue.pool.slots.give(slot);
        if (failure != null) {
            link.fail(failure);
        } else if ((tag & Tags.END) != 0 && remote != null) {
            // The socket brings the reason.
            peerHasStopped = true;
            advanceEnd();
        }
    }

    int pending() {
        return pending;
    }

    @Override
    void close() {
        promise(-promised);
        boolean finished = !link.isCutShort();
        peerHasStopped |= finished;
        saidEnd |= finished;
        try {
            if (!finished) {
                awaitEnd();
            }
        } catch (OfiException e) {
            queue.failAll(e);
        }
        lingering = true;
        // The engine asks only the first rail whether memory is safe to reuse. So any rail that did not finish cleanly
        // assumes that the peer may still touch it.
        boolean inDoubt = link.isRail() && !finished;
        if (shared.leave(this) || isQuiet()) {
            deviceForPeer.end(!inDoubt);
        } else {
            deviceForPeer.abandon();
        }
        if (linger(0)) {
            queue.host.repeat(this::linger);
        }
    }

    /// Forgets the link. Nothing of it is left in the provider.
    void release() {
        if (lingering) {
            lingering = false;
            if (remote != null) {
                remote.links.remove(this);
            }
            shared.forget(this);
            deviceForPeer.closeExports();
            link.released();
        }
    }

    /// Closing the endpoint stops the peer's operations as well, so its last link waits only for its own.
    private void awaitEnd() {
        advanceEnd();
        int pieces = link.piecesInFlight();
        long closeNanos = queue.transport.settings.closeTimeout().toNanos();
        long patience = Math.max(PATIENCE_NANOS, closeNanos / CLOSE_TIMEOUT_PARTS);
        long since = System.nanoTime();
        while (!remote().silent && (pieces > 0 || (!isQuiet() && !shared.hasOneLink()))) {
            if (queue.pollWithoutDelivering() == 0) {
                LockSupport.parkNanos(NAP_NANOS);
            }
            advanceEnd();
            since = link.piecesInFlight() < pieces ? System.nanoTime() : since;
            pieces = link.piecesInFlight();
            remote().silent = System.nanoTime() - since > patience;
        }
    }

    /// Returns whether neither side's reads and writes can touch this side's memory any more.
    private boolean isQuiet() {
        return link.piecesInFlight() == 0 && (peerHasStopped || !deviceForPeer.hasExported());
    }

    private void advanceEnd() {
        if ((peerHasStopped || link.isDestroyed()) && !saidEnd && link.piecesInFlight() == 0) {
            try {
                saidEnd = shared.endpoint.injectTagged(remote().peer, END_BODY, 0, 1, peerTag | Tags.END);
            } catch (OfiException unreachable) {
                saidEnd = true;
            }
        }
    }

    /// After the stall timeout the peer is taken for dead, and only operations that are pending keep the link.
    private boolean linger(long elapsedNanos) {
        lingeredNanos += elapsedNanos;
        boolean over = isQuiet()
                || lingeredNanos > queue.transport.settings.stallTimeout().toNanos();
        if (lingering && over) {
            deviceForPeer.closeExports();
            if (pending == 0) {
                release();
            }
        }
        return lingering && !over;
    }

    /// The provider's connection has gone, and with it both sides' operations and any packet on its way.
    private void cutOff(OfiException failure) {
        peerHasStopped = true;
        saidEnd = true;
        link.fail(OfiLink.explain(failure));
    }

    /// A link with nothing pending may always post, so that busy links to the same peer cannot starve it.
    private boolean hasRoom() {
        return pending == 0 || shared.hasRoomFor(remote());
    }

    private boolean posted(boolean accepted) {
        if (accepted) {
            pending++;
            shared.count(remote(), 1);
        }
        return accepted;
    }

    private boolean sent(boolean accepted) {
        packetsSent += accepted ? 1 : 0;
        return accepted;
    }

    private long nextTag() {
        return peerTag | (packetsSent & Tags.SEQUENCE);
    }

    private void promise(int packets) {
        promised += packets;
        shared.receives.promise(packets);
    }

    private SharedEndpoint.Remote remote() {
        return requireNonNull(remote);
    }
}
