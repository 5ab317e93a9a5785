package dev.verbena.core.rma;

import dev.verbena.Access;
import dev.verbena.RemoteRegion;
import dev.verbena.core.memory.Key;
import dev.verbena.spi.Transfer;
import java.util.Objects;

/// A remote region. It holds nothing that needs releasing: its endpoint keeps the key, or imports it again.
public final class DefaultRemoteRegion implements RemoteRegion, Runnable {
    final RemoteMemory memory;

    private final Key claims;
    private ImportedKey imported;
    private volatile boolean closed;
    private boolean released;

    DefaultRemoteRegion(RemoteMemory memory, ImportedKey imported) {
        this.memory = memory;
        this.imported = imported;
        claims = imported.claims;
        imported.addRegion();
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
        closed = true;
        memory.worker.runOrPost(this);
    }

    /// Lets go of the key, on the worker's thread.
    @Override
    public void run() {
        if (!released) {
            released = true;
            imported.removeRegion();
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
        if (kind.isAtomic() && (offset % Long.BYTES != 0 || !claims.aligned())) {
            throw new IllegalArgumentException("an atomic needs an offset, and a share, aligned to 8 bytes");
        }
        return this;
    }

    ImportedKey imported() {
        if (imported.isEvicted()) {
            imported = memory.importOf(imported.encoded);
            imported.addRegion();
        }
        return imported;
    }
}
