package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_ADDR_UNSPEC;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// A reliable, unconnected endpoint, which talks to the peers of its address vector and closes with it.
/// Belongs to its completion queue's thread, except for [#close].
///
/// No provider tells it that a peer has died. Operations with such a peer may never complete, until
/// the endpoint is closed.
///
/// On `shm` before libfabric 2.0, send only to a peer that has inserted this endpoint. Otherwise the provider crashes
/// that peer's process if this endpoint closes before the peer has polled.
public final class RdmEndpoint extends OfiEndpoint {
    private final AddressVector peers;
    private final @Nullable Address shmName;

    RdmEndpoint(FabricInfo info, AddressVector peers, long endpoint) {
        super(info, peers.queue, endpoint);
        this.peers = peers;
        lifetime.dependOn(peers.lifetime, this::close);
        shmName = info.isShm() ? localAddress() : null;
        if (shmName != null) {
            ShmFiles.opened(shmName);
        }
    }

    public boolean send(Peer to, MemoryRegion region, long offset, long length, long token) {
        return post(Call.SEND, requireNonNull(to), region, offset, length, 0, 0, token);
    }

    /// Sends up to [FabricInfo#injectSize] bytes of any segment.
    public boolean inject(Peer to, MemorySegment source, long offset, int length) {
        return inject(Call.SEND, requireNonNull(to), source, offset, length, 0);
    }

    public boolean sendTagged(Peer to, MemoryRegion region, long offset, long length, long tag, long token) {
        return post(Call.SEND_TAGGED, requireNonNull(to), region, offset, length, tag, 0, token);
    }

    public boolean injectTagged(Peer to, MemorySegment source, long offset, int length, long tag) {
        return inject(Call.SEND_TAGGED, requireNonNull(to), source, offset, length, tag);
    }

    /// Posts a buffer for the next message, from any peer, whose tag matches.
    ///
    /// @param ignore the bits of the tag that need not match
    public boolean receiveTagged(MemoryRegion region, long offset, long length, long tag, long ignore, long token) {
        return post(Call.RECEIVE_TAGGED, null, region, offset, length, tag, ignore, token);
    }

    /// Posts a buffer for the next matching message from one peer. Needs [Capability#DIRECTED_RECEIVE].
    public boolean receiveTagged(
            Peer from, MemoryRegion region, long offset, long length, long tag, long ignore, long token) {
        requireCapability(Capability.DIRECTED_RECEIVE);
        return post(Call.RECEIVE_TAGGED, requireNonNull(from), region, offset, length, tag, ignore, token);
    }

    public boolean read(
            Peer from,
            MemoryRegion region,
            long offset,
            long length,
            RemoteBuffer remote,
            long remoteOffset,
            long token) {
        return transfer(Call.READ, requireNonNull(from), region, offset, length, remote, remoteOffset, token);
    }

    /// Writes to a peer's memory. It may complete before the bytes arrive, even if the peer refuses them.
    public boolean write(
            Peer to,
            MemoryRegion region,
            long offset,
            long length,
            RemoteBuffer remote,
            long remoteOffset,
            long token) {
        return transfer(Call.WRITE, requireNonNull(to), region, offset, length, remote, remoteOffset, token);
    }

    /// Writes to a peer's memory, and completes once the bytes are visible there.
    public boolean writeDelivered(
            Peer to,
            MemoryRegion region,
            long offset,
            long length,
            RemoteBuffer remote,
            long remoteOffset,
            long token) {
        return transfer(Call.WRITE_DELIVERED, requireNonNull(to), region, offset, length, remote, remoteOffset, token);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    long handleOf(@Nullable Peer peer, Call call) {
        if (peer == null) {
            return FI_ADDR_UNSPEC;
        }
        if (peer.owner != peers || peer.removed) {
            throw new IllegalArgumentException("the " + peer + " is not in this endpoint's address vector; insert it");
        }
        return peer.handle;
    }

    @Override
    void destroyed() {
        if (shmName != null) {
            ShmFiles.closed(shmName);
        }
    }
}
