package dev.verbena.core.rma;

import dev.verbena.Access;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.core.memory.Key;
import dev.verbena.core.wire.Frames;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// A remote region. If its key has nothing for the link's device, it is leased from its owner.
public final class DefaultRemoteRegion implements RemoteRegion {
    final RemoteMemory memory;
    private final int id;
    private final Key claims;
    private final boolean leased;
    private MemoryLink.@Nullable RemoteKey key;

    /// The owner's own word on the range, which a key could misstate.
    private long grantedSize;

    private boolean grantedWrite;
    private @Nullable TransportException failure;
    private int users;
    private boolean closed;
    private boolean released;

    DefaultRemoteRegion(RemoteMemory memory, int id, Key claims, MemoryLink.@Nullable RemoteKey key) {
        this.memory = memory;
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
        Turn turn = memory.guard.enter();
        try {
            closed = true;
            releaseIfUnused();
        } finally {
            turn.exit();
        }
    }

    /// Returns itself, unless the user may not start this access.
    DefaultRemoteRegion check(Transfer.Kind kind, long offset, long length) {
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
        return this;
    }

    /// Returns null until a lease is granted.
    MemoryLink.@Nullable RemoteKey key() {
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

    void grant(MemoryLink link, Decoder body) {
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
        boolean first = !released;
        released = true;
        if (first && key != null) {
            key.release();
        }
    }

    private void releaseIfUnused() {
        if (users == 0 && !released && (closed || failure != null)) {
            release();
            memory.forget(id, leased);
        }
    }
}
