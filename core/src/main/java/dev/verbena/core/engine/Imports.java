package dev.verbena.core.engine;

import dev.verbena.TransportException;
import dev.verbena.core.memory.Key;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.util.HashMap;
import java.util.Map;

/// The remote regions of one session.
final class Imports {
    final Session session;

    private final Agreement agreement;
    private final Map<Integer, Import> open = new HashMap<>();
    private int nextId;

    Imports(Session session, Agreement agreement) {
        this.session = session;
        this.agreement = agreement;
    }

    Import open(byte[] encoded) {
        Key key = Key.decode(encoded);
        if (key.fabric() != agreement.peerFabric()) {
            throw new TransportException(
                    TransportException.Kind.ACCESS, "the key is not from this peer's fabric; ask the peer for its key");
        }
        byte[] descriptor = key.descriptors().get(agreement.peerDevice());
        int id = nextId++;
        Import made = new Import(
                this, id, key, descriptor == null ? null : agreement.memory().importKey(descriptor));
        open.put(id, made);
        if (descriptor == null) {
            session.sendControl(Frames.LEASE, id, new Encoder().int64(key.secret()));
        }
        return made;
    }

    /// Either frame may cross our return of the lease, and then concerns nobody.
    void onFrame(int type, int id, Decoder body) {
        Import concerned = open.get(id);
        if (concerned != null && type == Frames.GRANT) {
            concerned.grant(agreement.memory(), body);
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

    void releaseAll() {
        open.values().forEach(Import::release);
        open.clear();
    }
}
