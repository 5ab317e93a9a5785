package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.ofi.binding.Constants.FI_ADDR_UNSPEC;
import static dev.verbena.ofi.binding.Constants.FI_SOCKADDR;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ofi.binding.Tables.fi_ops_av;
import dev.verbena.ofi.binding.Tables.fid_av;
import java.util.HashMap;
import java.util.Map;

/// The peers of RDM endpoints. Belongs to its completion queue's thread, except for [#close].
///
/// It closes with that queue, and closing it closes its endpoints.
public final class AddressVector implements AutoCloseable {
    final CompletionQueue queue;
    final long vector;
    final Lifetime lifetime;

    /// Some providers count an address's insertions and others do not, so each goes in once.
    private final Map<Address, Peer> peers = new HashMap<>();

    AddressVector(CompletionQueue queue, long vector) {
        this.queue = queue;
        this.vector = vector;
        lifetime = new Lifetime("address vector", () -> Fids.close(vector));
        lifetime.dependOn(queue.lifetime, this::close);
    }

    /// Adds a peer, or returns the one that already has this address.
    public Peer insert(Address address) {
        int format = queue.domain.info().addressFormat();
        address.requireFormat(format);
        // One IPv4 address makes an IPv6 vector cut all its entries to that length.
        if (format != FI_SOCKADDR && address.exactFormat() != format) {
            throw new IllegalArgumentException(
                    address + " is not of this domain's IP family; discover an info with it as the destination");
        }
        return queue.whileOpen(lifetime, () -> peers.computeIfAbsent(address, this::insertNew));
    }

    /// Removes a peer. Safe to call twice.
    ///
    /// @throws IllegalStateException if an operation with the peer is pending
    public void remove(Peer peer) {
        Fids.requireSame(this, peer.owner, "the peer is another address vector's");
        queue.whileOpen(lifetime, () -> {
            if (peer.pending > 0) {
                throw new IllegalStateException(
                        "operations with " + peer + " are pending; wait for them, or close the endpoint");
            }
            if (!peer.removed) {
                peer.removed = true;
                peers.remove(peer.address());
                try (Scratch scratch = new Scratch()) {
                    long status =
                            fi_ops_av.remove.call(fid_av.ops.get(vector), vector, scratch.int64(peer.handle), 1, 0);
                    OfiException.check("fi_av_remove", status);
                }
            }
            return peer;
        });
    }

    @Override
    public void close() {
        queue.exclusively(lifetime::close);
    }

    private Peer insertNew(Address address) {
        if (queue.domain.info().isShm()) {
            ShmFiles.requireReachable(address);
        }
        try (Scratch scratch = new Scratch()) {
            long handle = scratch.int64(FI_ADDR_UNSPEC);
            long inserted = fi_ops_av.insert.call(
                    fid_av.ops.get(vector), vector, scratch.bytes(address.padded()), 1, handle, 0, 0);
            if (inserted != 1) {
                throw OfiException.of("fi_av_insert of " + address, inserted < 0 ? inserted : EINVAL, "");
            }
            return new Peer(this, address, RawMemory.getLong(handle));
        }
    }
}
