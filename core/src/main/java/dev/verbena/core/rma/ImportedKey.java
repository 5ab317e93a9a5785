package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.core.memory.Key;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What a link has set up for one key. If the key has nothing for the link's device, it is leased from its owner.
final class ImportedKey {
    final int id;
    final byte[] encoded;
    final Key claims;
    final boolean leased;

    private final RemoteMemory memory;
    private MemoryLink.@Nullable RemoteKey key;

    /// The owner's own word on the range, which a key could misstate.
    private long grantedSize;

    private boolean grantedWrite;
    private @Nullable String whyStaged;
    private @Nullable TransportException failure;
    private int users;
    private int regions;
    private boolean evicted;
    private boolean released;

    ImportedKey(RemoteMemory memory, int id, byte[] encoded, Key claims, MemoryLink.@Nullable RemoteKey key) {
        this.memory = memory;
        this.id = id;
        this.encoded = encoded;
        this.claims = claims;
        this.key = key;
        leased = key == null;
        grantedSize = claims.size();
        grantedWrite = claims.access() == Access.READ_WRITE;
    }

    /// Returns whether it was evicted or revoked.
    boolean isRetired() {
        return evicted;
    }

    /// Returns whether a new operation must import the key again.
    boolean isEvicted() {
        return evicted && failure == null;
    }

    boolean isGranted() {
        return key != null || whyStaged != null;
    }

    /// Returns null unless it is a GPU's memory that the link cannot reach. Its [#key] is then only for IPC.
    @Nullable
    String whyStaged() {
        return whyStaged;
    }

    @Nullable
    TransportException failure() {
        return failure;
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

    void grant(Rails rails, Decoder body) {
        if (isGranted()) {
            throw Frames.violation("it granted a lease twice");
        }
        grantedSize = body.int64();
        int flags = body.int8();
        grantedWrite = (flags & Leases.WRITABLE) != 0;
        whyStaged = (flags & Leases.STAGED) != 0 ? body.text() : null;
        if (whyStaged == null || body.hasMore()) {
            key = rails.importKey(
                    Stream.generate(body::bytes).limit(rails.count()).toList());
        }
    }

    void revoke(String reason) {
        failure = new TransportException(TransportException.Kind.ACCESS, "the peer refused the access: " + reason);
        evict();
    }

    /// Lets go of the key once no operation uses it.
    void evict() {
        evicted = true;
        releaseIfUnused();
    }

    void addRegion() {
        regions++;
    }

    void removeRegion() {
        if (--regions == 0 && !leased && !requireNonNull(key).isWorthKeeping()) {
            evict();
        }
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
        if (evicted && users == 0 && !released) {
            release();
            memory.forget(this);
        }
    }
}
