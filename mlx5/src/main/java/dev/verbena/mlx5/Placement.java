package dev.verbena.mlx5;

import dev.verbena.ffi.Lifetime;
import dev.verbena.mlx5.direct.Place;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.internal.Internals;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Where a DEVX queue's ring and doorbell record go. What is not placed is allocated. Belongs to one thread.
///
/// The queue sets its ranges up, unless they are in [DeviceMemory] with no mapping. There you must have
/// filled a completion queue's ring with `0xF1` and each record with zeros. The ranges are the queue's until it closes.
public final class Placement {
    private static final int PAGE = 4096;

    private @Nullable Umem ring;
    private @Nullable Umem record;
    private long ringOffset;
    private long recordOffset;
    private long mirror;

    /// Places nothing yet.
    public Placement() {}

    /// Puts the ring at a multiple of 4 KiB. If it does not fit, opening the queue says how much it needs.
    public Placement ring(Umem memory, long offset) {
        ringOffset = checked(memory, offset, PAGE);
        ring = memory;
        return this;
    }

    /// Puts the 8 bytes of the record at a multiple of 8. A cache line to itself is fastest.
    public Placement record(Umem memory, long offset) {
        recordOffset = checked(memory, offset, Place.RECORD_SIZE);
        record = memory;
        return this;
    }

    /// Has the processor poll a copy of the ring, which the caller keeps up to date.
    Placement polledAt(long copy) {
        mirror = copy;
        return this;
    }

    /// Opens a queue that keeps these umems alive, and is closed with them.
    <T extends AutoCloseable> T open(VerbsDevice device, Function<Place.Supplies, T> maker, Consumer<T> closer) {
        Handles.requireDirect(device, true);
        List<Lifetime> used = Stream.of(ring, record)
                .filter(Objects::nonNull)
                .distinct()
                .map(umem -> Handles.of(device, umem).lifetime())
                .toList();
        var supplies = new Place.Supplies(
                ring == null ? null : mirrored(ring.supplyAt(ringOffset)),
                record == null ? null : record.supplyAt(recordOffset));
        return Lifetime.holdingAll(used, () -> {
            T queue = maker.apply(supplies);
            used.forEach(umem -> Internals.get().handleOf(queue).lifetime().dependOn(umem, () -> closer.accept(queue)));
            return queue;
        });
    }

    private Place.Supply mirrored(Place.Supply supply) {
        return (size, fill) -> {
            Place place = supply.take(size, fill);
            return mirror == 0 ? place : new Place(place.umem(), place.offset(), mirror, place.address());
        };
    }

    private static long checked(Umem memory, long offset, int alignment) {
        if (Objects.checkIndex(offset, memory.size()) % alignment != 0) {
            throw new IllegalArgumentException("this offset must be a multiple of " + alignment + ", not " + offset);
        }
        return offset;
    }
}
