package dev.verbena.ofi;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ofi.binding.Tables.fi_ops_cm;
import dev.verbena.ofi.binding.Tables.fid_pep;
import org.jspecify.annotations.Nullable;

/// A listener for MSG connections, which closes with its event queue. Thread-safe.
public final class PassiveEndpoint implements AutoCloseable {
    final OfiFabric fabric;
    final long endpoint;
    final Lifetime lifetime = new Lifetime("passive endpoint", () -> {});
    private final FabricInfo info;

    PassiveEndpoint(FabricInfo info, EventQueue events, long endpoint) {
        fabric = events.fabric;
        this.info = info;
        this.endpoint = endpoint;
        Fids.prepare(endpoint, () -> {
            Fids.bind("fi_pep_bind", endpoint, events.queue, 0);
            OfiException.check("fi_listen", fi_ops_cm.listen.call(fid_pep.cm.get(endpoint), endpoint));
        });
        events.listeners.put(endpoint, this);
        lifetime.dependOn(events.lifetime, this::close);
    }

    /// Returns the address to give to [MsgEndpoint#connect].
    public Address localAddress() {
        return lifetime.holding(() -> Fids.name(endpoint, info.addressFormat()));
    }

    /// Rejects the requests that were not answered, and all later ones.
    ///
    /// The port stays bound until the event queue closes. The tcp provider keeps a pointer to the
    /// listener for each client that is half-way in, so freeing it any sooner could crash.
    @Override
    public void close() {
        lifetime.close();
    }

    /// Returns the event for a request, or null if it was rejected because this listener is closed.
    @Nullable
    Event receive(FabricInfo requested, byte[] data) {
        Event.ConnectionRequest request = new Event.ConnectionRequest(this, requested, data);
        if (!lifetime.tryRetain()) {
            request.reject(new byte[0]);
            return null;
        }
        try {
            request.lifetime.dependOn(lifetime, () -> request.reject(new byte[0]));
            return request;
        } finally {
            lifetime.release();
        }
    }
}
