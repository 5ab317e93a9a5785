package dev.verbena.core.rma;

import dev.verbena.TransportException;
import dev.verbena.core.endpoint.Session;
import dev.verbena.core.handshake.ChosenLinks;
import dev.verbena.core.memory.Key;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.util.HashMap;
import java.util.Map;

/// The remote regions of one session.
public final class RemoteRegions {
    final Session session;

    private final ChosenLinks chosen;
    private final Map<Integer, DefaultRemoteRegion> open = new HashMap<>();
    private int nextId;

    public RemoteRegions(Session session, ChosenLinks chosen) {
        this.session = session;
        this.chosen = chosen;
    }

    public DefaultRemoteRegion open(byte[] encoded) {
        Key key = Key.decode(encoded);
        if (key.fabric() != chosen.peerFabric()) {
            throw new TransportException(
                    TransportException.Kind.ACCESS, "the key is not from this peer's fabric; ask the peer for its key");
        }
        byte[] descriptor = key.descriptors().get(chosen.peerDevice());
        int id = nextId++;
        DefaultRemoteRegion made = new DefaultRemoteRegion(
                this, id, key, descriptor == null ? null : chosen.memory().importKey(descriptor));
        open.put(id, made);
        if (descriptor == null) {
            session.sendControl(Frames.LEASE, id, new Encoder().int64(key.secret()));
        }
        return made;
    }

    /// Either frame may cross our return of the lease, and then concerns nobody.
    public void onFrame(int type, int id, Decoder body) {
        DefaultRemoteRegion concerned = open.get(id);
        if (concerned != null && type == Frames.GRANT) {
            concerned.grant(chosen.memory(), body);
        } else if (concerned != null) {
            concerned.revoke(body.text());
        }
    }

    void forget(int id, boolean leased) {
        open.remove(id);
        if (leased) {
            session.sendControl(Frames.RETURN, id, new Encoder());
        }
    }

    public void releaseAll() {
        open.values().forEach(DefaultRemoteRegion::release);
        open.clear();
    }
}
