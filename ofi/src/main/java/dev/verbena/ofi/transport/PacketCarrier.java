package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.ofi.OfiException;
import dev.verbena.spi.Device;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.support.PacketChannel;
import dev.verbena.spi.support.Slots;
import dev.verbena.spi.support.Slots.Slot;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/// One link's packets, as the provider's sends and receives.
///
/// Every buffer is of the largest size, so no packet is ever cut short.
final class PacketCarrier implements PacketChannel.Carrier {
    /// A power of two, above the most buffers that are ever posted.
    private static final int RING = 2 * PacketChannel.MOST_BUFFERS;

    final PacketChannel channel;

    private final OfiLink link;
    private final LinkOwner owner;
    private final WorkerQueue shared;
    private final Slots slots;
    private final int injectSize;
    private final LinkEndpoint linkEndpoint;
    private final OfiDevice device;
    private final LongPredicate gapWatch = this::watchGap;
    private final @Nullable Slot[] receiving = new Slot[RING];

    /// The length of each packet that is expected, or -1 until it has come. RDM providers may complete them out of
    /// order.
    private final int[] received = new int[RING];

    private final @Nullable Slot[] sending = new Slot[Long.SIZE];
    private int nextToDeliver;
    private int nextToPost;
    private int undelivered;
    private long sendingMask;
    private boolean watchingGap;
    private long gapNanos;

    PacketCarrier(OfiLink link, LinkOwner owner, WorkerQueue shared, LinkEndpoint linkEndpoint) {
        this.link = link;
        this.owner = owner;
        this.linkEndpoint = linkEndpoint;
        this.shared = shared;
        device = linkEndpoint.device();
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
        try {
            if (linkEndpoint instanceof SharedLinkEndpoint part ? part.expectPacket() : postOwnBuffer(index)) {
                received[index] = -1;
                nextToPost++;
                return true;
            }
            link.refused();
        } catch (OfiException | TransportException e) {
            link.fail(e);
        }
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
        if (sendingMask == -1 && !link.hasEnded()) {
            owner.roomMayExist();
            owner.needsFlush();
        }
        sendingMask &= ~(1L << index);
    }

    /// Takes a packet that came into a shared endpoint's buffer.
    void onPacket(int sequence, Slot slot, long length) {
        int index = sequence & (RING - 1);
        if (((sequence - nextToDeliver) & Tags.SEQUENCE) >= nextToPost - nextToDeliver || receiving[index] != null) {
            slots.give(slot);
            throw new TransportException(
                    TransportException.Kind.DEVICE, "the device repeated a packet, or the peer had no credit for it");
        }
        receiving[index] = slot;
        onReceived(index, length);
    }

    void onReceived(int index, long length) {
        received[index] = Math.clamp(length, 0, Integer.MAX_VALUE);
        undelivered++;
        if (shared.mayDeliver()) {
            deliver();
        } else {
            link.retryLater();
        }
    }

    void deliver() {
        for (int at = nextToDeliver & (RING - 1);
                undelivered > 0 && received[at] >= 0;
                at = nextToDeliver & (RING - 1)) {
            Slot slot = requireNonNull(receiving[at]);
            channel.receive(slot, received[at]);
            receiving[at] = null;
            nextToDeliver++;
            undelivered--;
            gapNanos = 0;
            slots.give(slot);
            channel.postReceives();
        }
        if (undelivered > 0 && !watchingGap) {
            watchingGap = true;
            shared.host.repeat(gapWatch);
        }
    }

    /// Gives back all but the buffers of sends. The provider no longer fills any for this link.
    void close() {
        channel.close();
        for (Slot slot : receiving) {
            if (slot != null) {
                slots.give(slot);
            }
        }
    }

    /// Gives back the buffers of sends that never completed. The endpoint has been destroyed.
    void releaseSends() {
        for (Slot slot : sending) {
            if (slot != null && device.revocation() == Device.Revocation.NONE) {
                slot.slab().neverReuse();
            } else if (slot != null) {
                slots.give(slot);
            }
        }
    }

    /// A packet that a provider lost would hold back those behind it for ever.
    private boolean watchGap(long elapsedNanos) {
        watchingGap = undelivered > 0 && !link.hasEnded();
        gapNanos += watchingGap ? elapsedNanos : 0;
        if (gapNanos > shared.transport.settings.stallTimeout().toNanos()) {
            link.fail(
                    new TransportException(
                            TransportException.Kind.TIMED_OUT,
                            "a packet has been missing for the whole stall timeout; check the network, and that the peer is polling"));
        }
        return watchingGap;
    }

    private boolean postOwnBuffer(int index) {
        Slot slot = slots.take();
        try {
            if (requireNonNull(linkEndpoint.endpoint())
                    .receive(
                            device.regionOf(slot.slab()),
                            slot.offset(),
                            PacketChannel.PACKET_SIZE,
                            link.token(index))) {
                receiving[index] = slot;
            }
            return receiving[index] != null;
        } finally {
            if (receiving[index] == null) {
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
