package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.ofi.Address;
import dev.verbena.ofi.AddressVector;
import dev.verbena.ofi.Domain;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.OfiEndpoint;
import dev.verbena.ofi.Peer;
import dev.verbena.ofi.RdmEndpoint;
import dev.verbena.ofi.RemoteBuffer;
import dev.verbena.ofi.internal.ShmNames;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// An endpoint of the `shm` provider, whose address vector holds one peer.
final class ShmLinkEndpoint extends LinkEndpoint {
    private final OfiLink link;
    private final AddressVector peers;
    private final RdmEndpoint endpoint;
    private final OfiDevice device;
    private @Nullable Peer peer;
    private @Nullable ShmLockBreaker lockBreaker;

    ShmLinkEndpoint(OfiLink link, WorkerQueue shared) {
        this.link = link;
        device = shared.localInterface.device();
        Domain domain = device.domain;
        peers = domain.openAddressVector(shared.queue);
        try {
            endpoint = domain.openRdmEndpoint(shared.localInterface.info(), peers);
        } catch (RuntimeException e) {
            peers.close();
            throw e;
        }
    }

    @Override
    Address address() {
        return endpoint.localAddress();
    }

    @Override
    void start(@Nullable Address address, long peerTag, long token) {
        Address theirs = require(address);
        lockBreaker = ShmLockBreaker.watch(ShmNames.fileOf(endpoint.localAddress()), ShmNames.fileOf(theirs));
        peer = peers.insert(theirs);
        link.endpointOpened();
        link.connected();
    }

    /// The peer has mapped our file by now, so it can go, and even `kill -9` will leave nothing behind.
    @Override
    void proved() {
        ShmNames.unlink(ShmNames.fileOf(endpoint.localAddress()));
    }

    @Override
    OfiEndpoint endpoint() {
        return endpoint;
    }

    @Override
    OfiDevice device() {
        return device;
    }

    @Override
    boolean inject(MemorySegment source, long offset, int length) {
        return endpoint.inject(requireNonNull(peer), source, offset, length);
    }

    @Override
    boolean send(MemoryRegion region, long offset, long length, long token) {
        return endpoint.send(requireNonNull(peer), region, offset, length, token);
    }

    @Override
    boolean read(MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long token) {
        return endpoint.read(requireNonNull(peer), region, offset, length, remote, remoteOffset, token);
    }

    @Override
    boolean write(MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long token) {
        return endpoint.writeDelivered(requireNonNull(peer), region, offset, length, remote, remoteOffset, token);
    }

    @Override
    void close() {
        try {
            peers.close();
        } finally {
            if (lockBreaker != null) {
                lockBreaker.stop();
            }
        }
        link.released();
    }
}
