package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.ofi.RdmEndpoint;
import dev.verbena.spi.support.PacketChannel;
import dev.verbena.spi.support.Slots;
import dev.verbena.spi.support.Slots.Slot;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The buffers that are posted on a shared endpoint, each for whichever packet comes next.
///
/// There is one for each packet that a peer has credit for, up to a limit beyond which the provider keeps packets
/// waiting. A buffer that a dead peer had begun to fill never completes, and nothing says which it is. But buffers
/// are matched in order, so only those newer than the last to complete count as waiting. A few more are posted than
/// were promised, so that there is always one to complete and expose the others.
final class SharedReceives {
    /// The high half of a receive's token, where other operations have their link's number.
    static final int OWNER = -1;

    private static final int SPARE = 2;
    private static final int MOST = 1024;

    private final RdmEndpoint endpoint;
    private final OfiDevice device;
    private final Slots slots;
    private final int limit;

    /// Both are indexed by slot: the posted buffers, and their serial numbers in the order of posting.
    private @Nullable Slot[] buffers = new Slot[16];

    private long[] serials = new long[buffers.length];
    private long lastPosted;
    private long lastMatched;
    private int posted;
    private int promised;

    SharedReceives(RdmEndpoint endpoint, OfiDevice device, Slots slots) {
        this.endpoint = endpoint;
        this.device = device;
        this.slots = slots;
        limit = Math.clamp(endpoint.info().receiveQueueSize(), PacketChannel.MOST_BUFFERS, MOST);
    }

    /// Changes the number of packets that peers may send.
    void promise(int change) {
        promised += change;
    }

    /// Posts the buffers that are missing, and returns false if the provider has no room for them yet.
    boolean refill() {
        while (lastPosted - lastMatched < promised + SPARE && posted < limit) {
            Slot slot = slots.take();
            boolean taken = false;
            try {
                taken = endpoint.receiveTagged(
                        device.regionOf(slot.slab()),
                        slot.offset(),
                        PacketChannel.PACKET_SIZE,
                        0,
                        Tags.ALL,
                        (long) OWNER << 32 | slot.index());
            } finally {
                if (!taken) {
                    slots.give(slot);
                }
            }
            if (!taken) {
                return false;
            }
            if (slot.index() >= buffers.length) {
                buffers = Arrays.copyOf(buffers, 2 * slot.index());
                serials = Arrays.copyOf(serials, buffers.length);
            }
            buffers[slot.index()] = slot;
            serials[slot.index()] = ++lastPosted;
            posted++;
        }
        return true;
    }

    /// Hands over the buffer of a receive that has completed.
    Slot take(long token) {
        Slot slot = requireNonNull(buffers[(int) token]);
        buffers[slot.index()] = null;
        lastMatched = Math.max(lastMatched, serials[slot.index()]);
        posted--;
        return slot;
    }

    /// Returns whether half of the room is taken by packets that have begun and not ended.
    boolean areClogged() {
        return posted - (lastPosted - lastMatched) > limit / 2;
    }

    /// Gives the buffers back. The endpoint has been destroyed.
    void release() {
        Stream.of(buffers).filter(Objects::nonNull).forEach(slots::give);
    }
}
