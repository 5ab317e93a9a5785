package dev.verbena.ofi;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Pages;
import dev.verbena.ofi.binding.Structs.fi_context2;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What one completion queue's operations have on loan, by slot.
///
/// Each slot has an `fi_context2` of its own, which providers may scribble on, and the context's
/// address leads back to the slot.
final class PendingOperations {
    /// One operation.
    static final class Slot {
        final long context;

        @Nullable
        OfiEndpoint endpoint;

        @Nullable
        MemoryRegion region;

        @Nullable
        Peer peer;

        Completion.Kind kind = Completion.Kind.SEND;
        long token;

        @Nullable
        Slot nextFree;

        Slot(long context) {
            this.context = context;
        }
    }

    private final Pages contexts;
    private final long base;
    private final @Nullable Slot[] slots;
    private @Nullable Slot free;
    private int made;

    PendingOperations(int capacity) {
        contexts = Domain.allocatePages((long) capacity * fi_context2.SIZE);
        base = contexts.segment().address();
        slots = new Slot[capacity];
    }

    /// Returns the slot that the next operation would get, or null if all are taken.
    @Nullable
    Slot peek() {
        if (free == null && made < slots.length) {
            free = new Slot(base + (long) made * fi_context2.SIZE);
            slots[made++] = free;
        }
        return free;
    }

    /// Takes the slot from [#peek], for an operation that the provider accepted.
    void take(
            Slot slot,
            OfiEndpoint endpoint,
            Completion.Kind kind,
            MemoryRegion region,
            @Nullable Peer peer,
            long token) {
        free = slot.nextFree;
        slot.endpoint = endpoint;
        slot.kind = kind;
        slot.region = region;
        slot.peer = peer;
        slot.token = token;
        if (peer != null) {
            peer.pending++;
        }
    }

    /// Returns the pending operation with a context, or null if there is none.
    @Nullable
    Slot find(long context) {
        long index = (context - base) / fi_context2.SIZE;
        Slot slot = index >= 0 && index < made ? slots[(int) index] : null;
        return slot != null && slot.endpoint != null ? slot : null;
    }

    @SuppressWarnings("ReferenceEquality")
    List<Slot> of(OfiEndpoint endpoint) {
        List<Slot> found = new ArrayList<>();
        for (int i = 0; i < made; i++) {
            Slot slot = requireNonNull(slots[i]);
            if (slot.endpoint == endpoint) {
                found.add(slot);
            }
        }
        return found;
    }

    /// Describes an operation in a completion, and ends its loans.
    void finish(Slot slot, Completion into) {
        into.endpoint = slot.endpoint;
        into.kind = slot.kind;
        into.token = slot.token;
        if (slot.peer != null) {
            slot.peer.pending--;
        }
        MemoryRegion region = requireNonNull(slot.region);
        slot.endpoint = null;
        slot.region = null;
        slot.nextFree = free;
        free = slot;
        region.lifetime.release();
    }

    void close() {
        contexts.free();
    }
}
