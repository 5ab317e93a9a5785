package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.TransportException;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.ffi.Lifetime;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// One slot of an endpoint's operation queue: a transfer to its link, and a completion to its user.
public final class Operation implements Transfer, Completion {
    private final int id;

    Kind kind = Kind.READ;
    long token;
    long localOffset;
    long remoteOffset;
    long operand;
    long expected;
    long value;

    /// Null for an atomic or a flush.
    @Nullable
    LocalRegion region;

    /// What keeps the region alive.
    @Nullable
    Lifetime loan;

    /// Null for a flush.
    @Nullable
    ImportedKey target;

    @Nullable
    TransportException failure;

    long length;
    long posted;

    /// The condition of `holdUntil`. Until it is true, no later operation starts.
    @Nullable
    BooleanSupplier condition;

    /// Whether the link cannot reach the local region, so that the bytes are staged through host memory.
    boolean stagedHere;

    int piecesInFlight;

    /// Whether it reads a large message, and so is not the user's.
    boolean forMessage;

    Operation(int id) {
        this.id = id;
    }

    /// Returns the completion of something that took no slot.
    public static Completion completed(long token, @Nullable TransportException failure) {
        Operation completion = new Operation(-1);
        completion.token = token;
        completion.failure = failure;
        return completion;
    }

    Operation aim(Kind what, ImportedKey where, long offset, long bytes) {
        kind = what;
        target = where;
        remoteOffset = offset;
        length = bytes;
        return this;
    }

    @Override
    public int id() {
        return id;
    }

    @Override
    public Kind kind() {
        return kind;
    }

    @Override
    public Memory local() {
        return requireNonNull(region).registered();
    }

    @Override
    public long localOffset() {
        return region == null ? 0 : region.offsetInRegistered() + localOffset;
    }

    @Override
    public MemoryLink.RemoteKey remote() {
        return requireNonNull(requireNonNull(target).key());
    }

    @Override
    public long remoteOffset() {
        return remoteOffset;
    }

    @Override
    public long operand() {
        return operand;
    }

    @Override
    public long expected() {
        return expected;
    }

    @Override
    public long token() {
        return token;
    }

    @Override
    public @Nullable TransportException failure() {
        return failure;
    }

    @Override
    public long value() {
        return value;
    }
}
