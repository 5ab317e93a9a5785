package dev.verbena.core.rma;

import dev.verbena.Access;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.core.endpoint.Session;
import dev.verbena.core.memory.Key;
import dev.verbena.core.wire.Frames;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.Transfer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// A remote region. If its key has nothing for the link's device, it is leased from its owner.
public final class DefaultRemoteRegion implements RemoteRegion {
    private final RemoteRegions owner;
    private final int id;
    private final Key claims;
    private final boolean leased;
    private Link.@Nullable RemoteKey key;

    /// The owner's own word on the range, which a key could misstate.
    private long grantedSize;

    private boolean grantedWrite;
    private @Nullable TransportException failure;
    private int users;
    private boolean closed;
    private boolean released;

    DefaultRemoteRegion(RemoteRegions owner, int id, Key claims, Link.@Nullable RemoteKey key) {
        this.owner = owner;
        this.id = id;
        this.claims = claims;
        this.key = key;
        leased = key == null;
        grantedSize = claims.size();
        grantedWrite = claims.access() == Access.READ_WRITE;
    }

    @Override
    public long size() {
        return claims.size();
    }

    @Override
    public Access access() {
        return claims.access();
    }

    @Override
    public void close() {
        Turn turn = owner.session.loop.guard.enter();
        try {
            closed = true;
            releaseIfUnused();
        } finally {
            turn.exit();
        }
    }

    /// Throws unless a user may start this access.
    @SuppressWarnings("ReferenceEquality")
    public void check(Session user, Transfer.Kind kind, long offset, long length) {
        if (owner.session != user) {
            throw new IllegalArgumentException("the remote region is another endpoint's; open the key on this one");
        }
        if (closed) {
            throw new IllegalStateException("the remote region is closed");
        }
        Objects.checkFromIndexSize(offset, length, claims.size());
        if (kind != Transfer.Kind.READ && claims.access() == Access.READ) {
            throw new IllegalArgumentException("the remote region is read-only; have the peer share it READ_WRITE");
        }
        boolean atomic = kind == Transfer.Kind.FETCH_AND_ADD || kind == Transfer.Kind.COMPARE_AND_SWAP;
        if (atomic && (offset % Long.BYTES != 0 || !claims.aligned())) {
            throw new IllegalArgumentException("an atomic needs an offset, and a share, aligned to 8 bytes");
        }
    }

    /// Returns null until a lease is granted.
    Link.@Nullable RemoteKey key() {
        return key;
    }

    /// Returns why the owner would not allow an operation, as far as that is known here.
    @Nullable
    TransportException refusal(Operation operation) {
        boolean outside = operation.remoteOffset + operation.length > grantedSize;
        if (failure == null && (outside || (operation.kind != Transfer.Kind.READ && !grantedWrite))) {
            return new TransportException(
                    TransportException.Kind.ACCESS, "the peer refused the access: the key claims more than was shared");
        }
        return failure;
    }

    void grant(Link link, Decoder body) {
        if (key != null) {
            throw Frames.violation("it granted a lease twice");
        }
        grantedSize = body.int64();
        grantedWrite = body.int8() != 0;
        key = link.importKey(body.bytes());
    }

    void revoke(String reason) {
        failure = new TransportException(TransportException.Kind.ACCESS, "the peer refused the access: " + reason);
        releaseIfUnused();
    }

    void use() {
        users++;
    }

    void unuse() {
        users--;
        releaseIfUnused();
    }

    /// Lets go of the link's handle.
    void release() {
        if (!released && key != null) {
            key.release();
        }
        released = true;
    }

    private void releaseIfUnused() {
        if (users == 0 && !released && (closed || failure != null)) {
            release();
            owner.forget(id, leased);
        }
    }
}
