package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.ofi.OfiException;
import dev.verbena.spi.Device;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.support.PacketChannel;
import dev.verbena.spi.support.Slots;
import dev.verbena.spi.support.Slots.Slot;
import org.jspecify.annotations.Nullable;

/// One link's packets, as the provider's sends and receives.
///
/// Every packet finds a posted buffer of the largest size, so none is ever cut short or left waiting inside the
/// provider.
final class PacketCarrier implements PacketChannel.Carrier {
    /// A power of two, above the most buffers that are ever posted.
    private static final int RING = 2 * PacketChannel.MOST_BUFFERS;

    final PacketChannel channel;

    private final OfiLink link;
    private final LinkOwner owner;
    private final Slots slots;
    private final int injectSize;
    private final LinkEndpoint linkEndpoint;
    private final OfiDevice device;
    private final @Nullable Slot[] receiving = new Slot[RING];

    /// The length that each posted buffer got, or -1. RDM providers may complete them out of order.
    private final int[] received = new int[RING];

    private final @Nullable Slot[] sending = new Slot[Long.SIZE];
    private int nextToDeliver;
    private int nextToPost;
    private long sendingMask;

    PacketCarrier(OfiLink link, LinkOwner owner, WorkerQueue shared, LinkEndpoint linkEndpoint, OfiDevice device) {
        this.link = link;
        this.owner = owner;
        this.linkEndpoint = linkEndpoint;
        this.device = device;
        slots = shared.pool.slots;
        injectSize = (int) Math.min(shared.localInterface.info().injectSize(), 4096);
        channel = new PacketChannel(link, owner, this, shared.pool);
    }

    @Override
    public boolean postReceive() {
        if (link.hasEnded()) {
            return false;
        }
        int index = nextToPost & (RING - 1);
        Slot slot = slots.take();
        try {
            if (requireNonNull(linkEndpoint.endpoint())
                    .receive(
                            device.regionOf(slot.slab()),
                            slot.offset(),
                            PacketChannel.PACKET_SIZE,
                            link.token(index))) {
                receiving[index] = slot;
                received[index] = -1;
                nextToPost++;
                return true;
            }
            link.refused();
        } catch (OfiException | TransportException e) {
            link.fail(e);
        }
        slots.give(slot);
        return false;
    }

    @Override
    public boolean send(Slot slot, int size) {
        if (link.hasEnded() || sendingMask == -1) {
            return false;
        }
        try {
            if (size <= injectSize ? inject(slot, size) : post(slot, size)) {
                link.accepted();
                return true;
            }
            link.refused();
        } catch (OfiException e) {
            link.fail(e);
        }
        return false;
    }

    @Override
    public void proved() {
        link.proved();
    }

    void onSent(int index) {
        slots.give(requireNonNull(sending[index]));
        sending[index] = null;
        if (sendingMask == -1) {
            owner.roomMayExist();
            owner.needsFlush();
        }
        sendingMask &= ~(1L << index);
    }

    void onReceived(int index, long length) {
        received[index] = Math.clamp(length, 0, Integer.MAX_VALUE);
        for (int at = nextToDeliver & (RING - 1);
                nextToDeliver != nextToPost && received[at] >= 0;
                at = nextToDeliver & (RING - 1)) {
            Slot slot = requireNonNull(receiving[at]);
            channel.receive(slot, received[at]);
            receiving[at] = null;
            nextToDeliver++;
            slots.give(slot);
            channel.postReceives();
        }
    }

    /// Gives the buffers back. The endpoint has been destroyed.
    void release() {
        channel.close();
        boolean peerMayStillRead = device.revocation() == Device.Revocation.NONE;
        for (Slot slot : sending) {
            if (slot != null && peerMayStillRead) {
                slot.slab().neverReuse();
            } else if (slot != null) {
                slots.give(slot);
            }
        }
        for (Slot slot : receiving) {
            if (slot != null) {
                slots.give(slot);
            }
        }
    }

    private boolean inject(Slot slot, int size) {
        if (!linkEndpoint.inject(slot.bytes(), slot.offset(), size)) {
            return false;
        }
        slots.give(slot);
        return true;
    }

    private boolean post(Slot slot, int size) {
        int index = Long.numberOfTrailingZeros(~sendingMask);
        if (!linkEndpoint.send(device.regionOf(slot.slab()), slot.offset(), size, link.token(index))) {
            return false;
        }
        sending[index] = slot;
        sendingMask |= 1L << index;
        return true;
    }
}
