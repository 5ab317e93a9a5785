package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.spi.Device;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.LittleEndian;
import dev.verbena.spi.support.ReceiveWindow;
import dev.verbena.spi.support.Slots.Slot;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// One link's messages: credits, order, and the checks that providers cannot be trusted to make.
///
/// A credit is one posted buffer of the largest size, so no message is ever cut short or left waiting
/// inside the provider. Each has a header with its sequence number, length and link, and anything
/// lost, repeated, cut or stray fails the link.
final class Messages {
    static final int HEADER_SIZE = 16;
    static final int BUFFER_SIZE = HEADER_SIZE + Link.MAX_MESSAGE_SIZE;
    static final int FIRST_WINDOW = 4;
    static final int LARGE_WINDOW = 32;

    /// A power of two, above the most buffers that are ever posted.
    private static final int RING = 64;

    private static final int SEQUENCE = 0;
    private static final int MARK = 4;
    private static final int LENGTH = 8;
    /// The credits returned in the low half, and the kind in the high half.
    private static final int CREDITS_AND_KIND = 12;

    private static final int DATA = 0;
    private static final int DATA_ON_LAST_CREDIT = 1;
    private static final int CREDITS_ONLY = 2;

    private final OfiLink link;
    private final LinkOwner owner;
    private final WorkerQueue shared;
    private final LinkEndpoint linkEndpoint;
    private final OfiDevice device;
    private final ReceiveWindow window;

    private final @Nullable Slot[] receiving = new Slot[RING];

    /// The length that each posted buffer got, or -1. RDM providers may complete them out of order.
    private final int[] received = new int[RING];

    private int nextToDeliver;
    private int nextToPost;
    private int receivesDue = FIRST_WINDOW + ReceiveWindow.MOST_RETURNS_IN_FLIGHT;

    private final @Nullable Slot[] sending = new Slot[Long.SIZE];
    private long sendingMask;
    private int nextToSend;
    private int credits = FIRST_WINDOW;
    private int mark;
    private boolean greeted;

    Messages(OfiLink link, LinkOwner owner, WorkerQueue shared, LinkEndpoint linkEndpoint, OfiDevice device) {
        this.link = link;
        this.owner = owner;
        this.shared = shared;
        this.linkEndpoint = linkEndpoint;
        this.device = device;
        window = new ReceiveWindow(shared.windows);
    }

    void setMark(int value) {
        mark = value;
    }

    boolean send(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength) {
        if (credits == 0) {
            return false;
        }
        int kind = credits == 1 ? DATA_ON_LAST_CREDIT : DATA;
        if (!transmit(kind, header, headerOffset, headerLength, payload, payloadOffset, payloadLength)) {
            return false;
        }
        credits--;
        return true;
    }

    void consumed() {
        receivesDue += window.consumed(1);
        if (window.isDue()) {
            owner.needsFlush();
        }
    }

    /// Sends the first message, which proves the path, or credits that no other message has carried.
    void flush(boolean mayGreet) {
        postReceives();
        if (greeted ? window.isDue() && receivesDue == 0 : mayGreet) {
            greeted |= transmit(CREDITS_ONLY, shared.small, 0, 0, shared.small, 0, 0);
        }
    }

    void postReceives() {
        for (; receivesDue > 0; receivesDue--) {
            int index = nextToPost & (RING - 1);
            Slot slot = shared.slots.take();
            boolean posted = false;
            try {
                posted = requireNonNull(linkEndpoint.endpoint())
                        .receive(device.regionOf(slot.slab()), slot.offset(), BUFFER_SIZE, link.token(index));
            } finally {
                if (!posted) {
                    shared.slots.give(slot);
                }
            }
            if (!posted) {
                link.refused();
                return;
            }
            receiving[index] = slot;
            received[index] = -1;
            nextToPost++;
        }
    }

    void onSent(int index) {
        shared.slots.give(requireNonNull(sending[index]));
        sending[index] = null;
        if (sendingMask == -1) {
            owner.roomMayExist();
        }
        sendingMask &= ~(1L << index);
    }

    void onReceived(int index, long length) {
        received[index] = Math.clamp(length, 0, Integer.MAX_VALUE);
        for (int at = nextToDeliver & (RING - 1);
                nextToDeliver != nextToPost && received[at] >= 0;
                at = nextToDeliver & (RING - 1)) {
            Slot slot = requireNonNull(receiving[at]);
            deliver(slot, received[at]);
            receiving[at] = null;
            nextToDeliver++;
            shared.slots.give(slot);
            receivesDue++;
            postReceives();
        }
    }

    /// Gives the buffers back. The endpoint has been destroyed.
    void release() {
        window.close();
        boolean peerMayStillRead = device.revocation() == Device.Revocation.NONE;
        for (Slot slot : sending) {
            if (slot != null && peerMayStillRead) {
                slot.slab().neverReuse();
            } else if (slot != null) {
                shared.slots.give(slot);
            }
        }
        for (Slot slot : receiving) {
            if (slot != null) {
                shared.slots.give(slot);
            }
        }
    }

    private void deliver(Slot slot, int size) {
        MemorySegment in = slot.bytes();
        long at = slot.offset();
        int length = in.get(LittleEndian.INT, at + LENGTH);
        if (length < 0
                || length > Link.MAX_MESSAGE_SIZE
                || size != HEADER_SIZE + length
                || in.get(LittleEndian.INT, at + SEQUENCE) != nextToDeliver
                || in.get(LittleEndian.INT, at + MARK) != mark) {
            throw new TransportException(
                    TransportException.Kind.DEVICE,
                    "the provider lost, repeated or damaged message " + Integer.toUnsignedString(nextToDeliver));
        }
        int word = in.get(LittleEndian.INT, at + CREDITS_AND_KIND);
        if ((word & 0xFFFF) != 0) {
            credits += word & 0xFFFF;
            owner.roomMayExist();
        }
        if (word >>> 16 == CREDITS_ONLY) {
            link.proved();
        } else {
            window.arrived(1, word >>> 16 == DATA_ON_LAST_CREDIT);
            owner.received(slot.readOnly(), at + HEADER_SIZE, length);
        }
    }

    private boolean transmit(
            int kind,
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength) {
        int size = HEADER_SIZE + headerLength + payloadLength;
        boolean small = size <= shared.small.byteSize();
        if (!small && sendingMask == -1) {
            return false;
        }
        Slot slot = small ? null : shared.slots.take();
        MemorySegment out = slot == null ? shared.small : slot.bytes();
        long at = slot == null ? 0 : slot.offset();
        // A credit must not leave before its buffer is posted.
        boolean paying = receivesDue == 0;
        boolean accepted = false;
        try {
            out.set(LittleEndian.INT, at + SEQUENCE, nextToSend);
            out.set(LittleEndian.INT, at + MARK, mark);
            out.set(LittleEndian.INT, at + LENGTH, size - HEADER_SIZE);
            out.set(LittleEndian.INT, at + CREDITS_AND_KIND, (paying ? window.owed() : 0) | kind << 16);
            if (headerLength > 0) {
                MemorySegment.copy(header, headerOffset, out, at + HEADER_SIZE, headerLength);
            }
            MemorySegment.copy(payload, payloadOffset, out, at + HEADER_SIZE + headerLength, payloadLength);
            accepted = slot == null ? linkEndpoint.inject(out, size) : post(slot, size);
        } finally {
            if (!accepted && slot != null) {
                shared.slots.give(slot);
            }
        }
        if (!accepted) {
            link.refused();
            return false;
        }
        link.accepted();
        nextToSend++;
        if (paying) {
            window.paid();
        }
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
