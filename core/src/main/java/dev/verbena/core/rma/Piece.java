package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Part of an operation, as one of several rails sees it. It keeps what another rail would need to take it over.
final class Piece implements Transfer {
    /// A remote range's key on each rail, or null on one that was dead when the key was opened.
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Keys(MemoryLink.@Nullable RemoteKey[] byRail) implements MemoryLink.RemoteKey {
        @Override
        public boolean isWorthKeeping() {
            return Stream.of(byRail).anyMatch(key -> key != null && key.isWorthKeeping());
        }

        @Override
        public void release() {
            Stream.of(byRail).filter(Objects::nonNull).forEach(MemoryLink.RemoteKey::release);
        }
    }

    private final int id;
    Operation operation;
    long offset;
    long length;

    /// Null unless a rail has it.
    @Nullable
    Rail rail;

    Piece(int id, Operation operation) {
        this.id = id;
        this.operation = operation;
    }

    boolean hasKeyFor(Rail candidate) {
        return ((Keys) operation.remote()).byRail[candidate.index] != null;
    }

    @Override
    public int id() {
        return id;
    }

    @Override
    public MemoryLink.RemoteKey remote() {
        return requireNonNull(((Keys) operation.remote()).byRail[requireNonNull(rail).index]);
    }

    @Override
    public Kind kind() {
        return operation.kind();
    }

    @Override
    public Memory local() {
        return operation.local();
    }

    @Override
    public long localOffset() {
        return operation.localOffset();
    }

    @Override
    public long remoteOffset() {
        return operation.remoteOffset();
    }

    @Override
    public long operand() {
        return operation.operand();
    }

    @Override
    public long expected() {
        return operation.expected();
    }
}
