package dev.verbena.spi.support;

import dev.verbena.TransportException;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.MessageLink;
import dev.verbena.spi.ReceiveWindow;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordMemory;
import dev.verbena.spi.RecordWriter;
import dev.verbena.spi.support.Slots.Slot;
import org.jspecify.annotations.Nullable;

/// One link's messages, on a device that carries whole packets into posted buffers. Belongs to the worker's thread.
///
/// Messages that are sent together share a packet. Two accounts hold a sender back. Credit in bytes returns when the
/// user is done with a message. Buffers return as soon as the receiver polls, paused or not, and every packet takes
/// one. The last is kept for a packet that returns some, so two sides can never both be stuck.
public final class PacketChannel {
    /// The device's side of a channel.
    public interface Carrier {
        /// Posts a buffer for one more packet. After false, it calls [PacketChannel#flush] when that may work.
        boolean postReceive();

        /// Sends a packet, and gives its slot back once the device is done with it. After false, it calls
        /// [PacketChannel#flush] when that may work.
        boolean send(Slot slot, int size);

        /// Called when the peer's first packet has come.
        void proved();
    }

    /// The [dev.verbena.spi.Transport#linkFormat] of transports that use this.
    public static final int FORMAT = 2;

    /// How many buffers a link has at first, and at most.
    public static final int FIRST_BUFFERS = 4;

    public static final int MOST_BUFFERS = 16;

    private static final int HEADER_SIZE = 2 * Long.BYTES;

    public static final int PACKET_SIZE = HEADER_SIZE + RecordFormat.HEADER_SIZE + MessageLink.MAX_MESSAGE_SIZE;

    private static final int WINDOW = 512 << 10;
    private static final long MESSAGE = 32;

    /// The sender has run out of buffers.
    private static final int STARVED = 1;

    /// The sender is idle, and gives up the buffer that this packet took.
    private static final int RELEASE = 2;

    public final RecordWriter writer = new RecordWriter(RecordFormat.FRAMES, WINDOW, 0);

    private final ReceiveWindow window = new ReceiveWindow(RecordFormat.FRAMES, WINDOW);
    private final Link link;
    private final LinkOwner owner;
    private final Carrier carrier;
    private final PacketPool pool;

    /// The packet that is being filled, and its size when the writer's window last closed.
    private @Nullable Slot packet;

    private int filled;
    private int peerBuffers = FIRST_BUFFERS;
    private int ownBuffers = FIRST_BUFFERS;
    private int unposted = FIRST_BUFFERS;
    private int buffersOwed = -FIRST_BUFFERS;
    private int nextToSend;
    private int nextToReceive;
    private int mark;
    private long messagesAtSweep;
    private boolean greetingDue;
    private boolean proved;
    private boolean borrowing;

    public PacketChannel(Link link, LinkOwner owner, Carrier carrier, PacketPool pool) {
        this.link = link;
        this.owner = owner;
        this.carrier = carrier;
        this.pool = pool;
    }

    /// Sets a number that both ends know, by which a packet of another link is told.
    public void setMark(int value) {
        mark = value;
    }

    /// Has the next flush send the first packet, if this is the client. The server only answers, since only then is
    /// the client known to be ready.
    public void greet() {
        greetingDue |= owner.isInitiator();
    }

    /// As [MessageLink#reserve].
    public boolean reserve(int size) {
        filled += writer.close();
        if (writer.credit() < size || (packet != null && filled + size > PACKET_SIZE && !sendMessages())) {
            return false;
        }
        Slot slot = packet();
        writer.open(slot.bytes(), slot.address() + filled, PACKET_SIZE - filled, MESSAGE);
        owner.needsFlush();
        return true;
    }

    /// Sends the messages that wait, or else credit that is due.
    public void flush() {
        filled += writer.close();
        postReceives();
        if (filled > HEADER_SIZE && sendMessages()) {
            return;
        }
        if (greetingDue || (proved && isReturnDue() && owner.expectsMessages())) {
            greetingDue &= !sendEmpty(0);
        }
        if (packet != null && filled == HEADER_SIZE) {
            dropPacket();
        }
    }

    public void postReceives() {
        for (; unposted > 0 && carrier.postReceive(); unposted--) {
            buffersOwed++;
        }
    }

    /// Takes the next packet. The caller then gives its slot back, and calls [#postReceives].
    ///
    /// Providers have been seen to lose, repeat and cut packets, so each is checked.
    public void receive(Slot slot, long size) {
        long at = slot.address();
        long name = RecordMemory.getLong(slot.bytes(), at);
        long word = RecordMemory.getLong(slot.bytes(), at + Long.BYTES);
        if (size < HEADER_SIZE || size > PACKET_SIZE || size != (word & 0xFF_FFFF) || name != nameOf(nextToReceive)) {
            throw new TransportException(
                    TransportException.Kind.DEVICE,
                    "the device lost, repeated or damaged packet " + Integer.toUnsignedString(nextToReceive));
        }
        nextToReceive++;
        countBuffer((int) word >>> 24);
        if (word >>> 32 != 0) {
            takeCredit((int) (word >>> 32) & 0xFF, word >>> 40);
        }
        if (!proved) {
            proved = true;
            greetingDue |= !owner.isInitiator();
            carrier.proved();
        }
        if (size > HEADER_SIZE
                && owner.received(window, slot.readOnly(), at + HEADER_SIZE, at + size, MESSAGE) != at + size) {
            throw ReceiveWindow.overrun();
        }
        if (packet != null || isReturnDue()) {
            owner.needsFlush();
        }
    }

    /// Gives back what it holds. The carrier gives back the slots that it was given.
    public void close() {
        writer.close();
        if (packet != null) {
            dropPacket();
        }
        pool.removeBorrower(this);
        pool.takeBack(ownBuffers - FIRST_BUFFERS);
        ownBuffers = FIRST_BUFFERS;
    }

    /// Lets the peer have its extra buffers back if nothing was sent since the last call, and returns whether it has.
    boolean releaseIfIdle() {
        boolean idle = messagesAtSweep == writer.messages() && packet == null;
        messagesAtSweep = writer.messages();
        try {
            while (idle && peerBuffers > FIRST_BUFFERS && owner.expectsMessages() && sendEmpty(RELEASE)) {}
        } catch (TransportException e) {
            owner.disconnected(link, () -> e);
        } catch (Throwable thrown) {
            owner.failed(link, thrown);
        }
        borrowing = !idle;
        return idle;
    }

    private boolean isReturnDue() {
        return buffersOwed + unposted >= ownBuffers / 2 || window.isDue();
    }

    private void countBuffer(int flags) {
        if ((flags & RELEASE) != 0 && ownBuffers > FIRST_BUFFERS) {
            ownBuffers--;
            pool.takeBack(1);
            return;
        }
        int more = (flags & STARVED) == 0 ? 0 : pool.lend(Math.min(ownBuffers, MOST_BUFFERS - ownBuffers));
        ownBuffers += more;
        unposted += 1 + more;
    }

    private void takeCredit(int buffers, long bytes) {
        peerBuffers += buffers;
        writer.grant(bytes);
        if (peerBuffers > MOST_BUFFERS || writer.credit() > WINDOW) {
            throw new TransportException(
                    TransportException.Kind.PROTOCOL, "the peer returned credit that it never had");
        }
        if (peerBuffers > FIRST_BUFFERS && !borrowing) {
            pool.addBorrower(this);
            borrowing = true;
        }
        owner.roomMayExist();
    }

    private boolean sendMessages() {
        if (peerBuffers < 2 || !transmit(packet(), filled, peerBuffers == 2 ? STARVED : 0)) {
            return false;
        }
        packet = null;
        filled = 0;
        return true;
    }

    private boolean sendEmpty(int flags) {
        if (peerBuffers < (buffersOwed > 0 ? 1 : 2)) {
            return false;
        }
        Slot slot = pool.slots.take();
        boolean sent = false;
        try {
            sent = transmit(slot, HEADER_SIZE, flags);
            return sent;
        } finally {
            if (!sent) {
                pool.slots.give(slot);
            }
        }
    }

    private boolean transmit(Slot slot, int size, int flags) {
        long returned = Math.max(0, buffersOwed);
        long credit = returned | (long) window.owed() << 8;
        RecordMemory.putLong(slot.bytes(), slot.address(), nameOf(nextToSend));
        RecordMemory.putLong(slot.bytes(), slot.address() + Long.BYTES, size | flags << 24 | credit << 32);
        if (!carrier.send(slot, size)) {
            return false;
        }
        nextToSend++;
        peerBuffers--;
        buffersOwed -= (int) returned;
        window.paid();
        return true;
    }

    private long nameOf(int sequence) {
        return (long) mark << 32 | Integer.toUnsignedLong(sequence);
    }

    private Slot packet() {
        if (packet == null) {
            packet = pool.slots.take();
            filled = HEADER_SIZE;
        }
        return packet;
    }

    private void dropPacket() {
        pool.slots.give(packet());
        packet = null;
        filled = 0;
    }
}
