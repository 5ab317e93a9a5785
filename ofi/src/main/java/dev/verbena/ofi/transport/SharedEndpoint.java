package dev.verbena.ofi.transport;

import dev.verbena.TransportException;
import dev.verbena.ofi.Address;
import dev.verbena.ofi.AddressVector;
import dev.verbena.ofi.Completion;
import dev.verbena.ofi.Domain;
import dev.verbena.ofi.Peer;
import dev.verbena.ofi.RdmEndpoint;
import dev.verbena.spi.support.Slots.Slot;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/// The RDM endpoint that one worker's links on one device share. It closes with the last of them.
///
/// No provider can cancel an operation with a dead peer, so what such peers leave behind stays until then.
/// Addresses stay too, because `efa` would forget its count of a live peer's messages. An endpoint that has
/// gathered too much of either takes no more links, and the worker opens another.
final class SharedEndpoint {
    /// A peer's endpoint, to which any number of links may lead.
    static final class Remote {
        final Peer peer;
        final Set<SharedLinkEndpoint> links = new HashSet<>(2);

        /// Sends, reads and writes that have not completed.
        int pending;

        /// Whether an ending link has timed out waiting for this peer, and nothing has come from the peer since. Other
        /// links then do not wait for it.
        boolean silent;

        private Remote(Peer peer) {
            this.peer = peer;
        }
    }

    private static final int MOST_PEERS = 8192;
    private static final int MOST_PENDING = 8192;

    final RdmEndpoint endpoint;
    final OfiDevice device;
    final SharedReceives receives;

    private final WorkerQueue queue;
    private final AddressVector vector;
    private final int capacity;
    private final Map<Address, Remote> remotes = new HashMap<>();
    private final Set<SharedLinkEndpoint> live = new HashSet<>();

    /// Links that have ended, but which the provider or the peer has not let go of.
    private final Set<SharedLinkEndpoint> lingering = new HashSet<>();

    private int pending;

    SharedEndpoint(WorkerQueue queue) {
        this.queue = queue;
        Domain domain = queue.localInterface.device().domain;
        vector = domain.openAddressVector(queue.queue);
        try {
            endpoint = domain.openRdmEndpoint(queue.localInterface.info(), vector);
        } catch (RuntimeException e) {
            vector.close();
            throw e;
        }
        RdmEndpoint opened = endpoint;
        device = queue.localInterface.device().forEndpoint(() -> opened);
        receives = new SharedReceives(endpoint, device, queue.pool.slots);
        capacity = Math.clamp(endpoint.info().sendQueueSize(), 1, MOST_PENDING);
    }

    boolean takesMoreLinks() {
        return remotes.size() < MOST_PEERS
                && !receives.areClogged()
                && lingering.stream().mapToInt(SharedLinkEndpoint::pending).sum() <= capacity / 4;
    }

    void join(SharedLinkEndpoint link) {
        live.add(link);
    }

    boolean hasOneLink() {
        return live.size() == 1;
    }

    /// Returns whether the endpoint has closed, which releases every link.
    boolean leave(SharedLinkEndpoint link) {
        live.remove(link);
        lingering.add(link);
        if (!live.isEmpty()) {
            return false;
        }
        queue.forgetSharedEndpoint();
        vector.close();
        receives.release();
        List.copyOf(lingering).forEach(SharedLinkEndpoint::release);
        return true;
    }

    void forget(SharedLinkEndpoint link) {
        lingering.remove(link);
    }

    Remote remoteAt(Address address) {
        return remotes.computeIfAbsent(address, _ -> new Remote(vector.insert(address)));
    }

    /// A peer gets at most half of the room that the others leave, so that a frozen one cannot take it all.
    boolean hasRoomFor(Remote remote) {
        return remote.pending < capacity - pending;
    }

    void count(Remote remote, int operations) {
        remote.pending += operations;
        pending += operations;
    }

    /// Passes a packet to its link. One for a link that has ended, or from a stranger, is dropped.
    @SuppressWarnings("ReferenceEquality")
    void onReceived(Completion completion) {
        if (completion.endpoint() != endpoint) {
            return;
        }
        Slot slot = receives.take(completion.token());
        long tag = completion.tag();
        OfiLink link = queue.linkAt(Tags.numberOf(tag));
        if (link != null
                && link.linkEndpoint instanceof SharedLinkEndpoint target
                && target.tag() == (tag & Tags.LINK)) {
            target.onReceived(slot, tag, completion.length(), completion.failure());
        } else {
            queue.pool.slots.give(slot);
        }
        try {
            var _ = !live.isEmpty() && receives.refill();
        } catch (TransportException noMemory) {
            // The link that next needs a buffer reports it.
        }
    }
}
