package dev.verbena.core.shm;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.core.memory.SharedFile;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Transfer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/// One connection over shared memory. Each side makes the ring that it reads, and maps the other's.
///
/// No wake-up is lost, because each side stores and then, after a fence, looks: the sleeper stores what it
/// wants and looks at the ring, and the other stores a record and looks at what is wanted. A fence for each message
/// would wait for its cache line, so the sender looks once without, and again with one at its next poll.
final class ShmLink implements Link, RingReader.Handler {
    static final int PROCESS = (int) ProcessHandle.current().pid();

    private static final int ADDRESS_VERSION = 1;
    private static final int RECORDS_PER_POLL = 64;

    /// Bounds how long copies can keep the worker from its other endpoints.
    private static final int COPIED_PER_POLL = 4 << 20;

    /// The other side's memory.
    private record Peer(
            int process, Pages pages, long wants, RingWriter writer, Doorbell.Remote doorbell, int number) {}

    boolean watched;
    int idlePolls;
    private final ShmDriver driver;
    private final LinkOwner owner;
    private final int number;
    private final SharedFile file;
    private final MemorySegment inbound;
    private final RingReader reader;
    private @Nullable Peer peer;
    private @Nullable ServedOperations served;

    /// What has happened since the last fence that the peer may be waiting for, as bits of [RingLayout#WANTS].
    private int unsettled;

    private boolean blocked;
    private long copied;
    private boolean greeted;
    private boolean ended;

    ShmLink(ShmDriver driver, LinkOwner owner, int number) throws IOException {
        this.driver = driver;
        this.owner = owner;
        this.number = number;
        file = new SharedFile(RingLayout.PURPOSE, RingLayout.SIZE);
        inbound = file.pages.segment().asReadOnly();
        reader = new RingReader(inbound.address());
    }

    @Override
    public byte[] address() {
        Encoder out = new Encoder()
                .int8(ADDRESS_VERSION)
                .int32((int) Fcntl.geteuid.call())
                .int32(PROCESS)
                .int32(number);
        return driver.bell.address.encode(file.ticket.encode(out)).toBytes();
    }

    @Override
    public void start(byte[] peerAddress) {
        Decoder in = Link.decodeAddress(peerAddress, ADDRESS_VERSION);
        int user = in.int32();
        int process = in.int32();
        int peerNumber = in.int32();
        SharedFile.Ticket ticket = SharedFile.Ticket.decode(in);
        Doorbell.Address bell = Doorbell.Address.decode(in);
        try (Undo undo = new Undo()) {
            if (user != (int) Fcntl.geteuid.call()) {
                throw new IOException("it runs as another user");
            }
            if (ticket.equals(file.ticket)) {
                throw RingLayout.damage("it gave our own ring as its own");
            }
            Pages pages = SharedFile.map(process, ticket, RingLayout.PURPOSE, true);
            undo.add(pages::free);
            if (pages.segment().byteSize() != RingLayout.SIZE) {
                throw RingLayout.damage("its ring has another size");
            }
            long base = pages.segment().address();
            peer = new Peer(
                    process,
                    pages,
                    base + RingLayout.WANTS,
                    new RingWriter(base),
                    driver.doorbellOf(process, bell),
                    peerNumber);
            var _ = undo.keep();
        } catch (IOException e) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    "the peer's memory cannot be mapped (" + e.getMessage()
                            + "); shm needs one user, one host and one process namespace",
                    e);
        }
        // An empty ring has room, and its first record needs no wrap.
        peer().writer().commit(RingLayout.GREETING, 0);
        changed(RingLayout.WANTS_DATA);
    }

    @Override
    public Device device() {
        return driver.device;
    }

    @Override
    public boolean send(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength) {
        RingWriter writer = peer().writer();
        int length = headerLength + payloadLength;
        long body;
        try {
            body = ended ? 0 : writer.reserveMessage(length);
        } catch (TransportException e) {
            fail(e);
            return false;
        }
        if (body == 0) {
            return block();
        }
        if (headerLength > 0) {
            MemorySegment.copy(header, headerOffset, RawMemory.ALL, body, headerLength);
        }
        if (payloadLength > 0) {
            MemorySegment.copy(payload, payloadOffset, RawMemory.ALL, body + headerLength, payloadLength);
        }
        writer.commitMessage(length);
        changed(RingLayout.WANTS_DATA);
        return true;
    }

    @Override
    public void consumed(int length) {
        reader.consumed(length);
        unsettled |= RingLayout.WANTS_ROOM;
        wake();
    }

    @Override
    public boolean hasAtomics() {
        return true;
    }

    /// Only for memory that cannot be mapped.
    @Override
    public boolean needsPeerProgress() {
        return true;
    }

    @Override
    public long maxPieceSize() {
        return COPIED_PER_POLL;
    }

    @Override
    public RemoteKey importKey(byte[] descriptor) {
        return new RemoteRange(peer().process(), descriptor);
    }

    @Override
    public boolean post(Transfer transfer, long offset, long length) {
        RemoteRange remote = (RemoteRange) transfer.remote();
        if (ended) {
            return false;
        }
        wake();
        if (!remote.isMapped()) {
            return served().ask(transfer, offset, length);
        }
        if (copied >= COPIED_PER_POLL) {
            return false;
        }
        copied += length;
        owner.pieceDone(transfer.id(), remote.apply(transfer, offset, length), null);
        return true;
    }

    @Override
    public void flush() {}

    @Override
    public void destroy() {
        if (peer != null) {
            settle();
            peer.pages().free();
            driver.release(peer.doorbell());
        }
        ended = true;
        driver.forget(this, number);
        file.withdraw();
        file.pages.free();
    }

    @Override
    public void onRecord(int kind, long body, int length) {
        if (kind == RingLayout.MESSAGE && greeted && length <= MAX_MESSAGE_SIZE) {
            owner.received(inbound, body, length);
        } else if (kind == RingLayout.REQUEST && greeted) {
            served().onRequest(inbound, body, length);
        } else if (kind == RingLayout.REPLY && greeted) {
            served().onReply(inbound, body, length);
        } else if (kind == RingLayout.GREETING && !greeted) {
            greeted = true;
            file.withdraw();
            owner.proved(this);
        } else {
            throw RingLayout.damage("a record of kind " + kind + " and " + length + " bytes");
        }
    }

    int poll() {
        int work = 0;
        try {
            work = ended ? 0 : reader.read(this, RECORDS_PER_POLL);
            unsettled |= work > 0 ? RingLayout.WANTS_ROOM : 0;
            if (copied > 0 || blocked || served != null) {
                work += resume();
            }
        } catch (TransportException e) {
            fail(e);
        }
        if (unsettled != 0) {
            settle();
        }
        idlePolls = work > 0 ? 0 : Math.min(idlePolls + 1, Integer.MAX_VALUE / 2);
        return work;
    }

    /// Has the driver poll this link.
    void wake() {
        if (!watched && peer != null && !ended) {
            idlePolls = 0;
            driver.watch(this);
        }
    }

    /// Asks the peer to ring when there is something to do, and returns false if there is already.
    boolean askForBell() {
        RingLayout.exchange(
                inbound.address() + RingLayout.WANTS, RingLayout.WANTS_DATA | (blocked ? RingLayout.WANTS_ROOM : 0));
        settle();
        try {
            return ended || (!reader.hasRecord() && resume() == 0 && (!blocked || wantsRoom()));
        } catch (TransportException e) {
            fail(e);
            return false;
        }
    }

    /// Notes that the peer's ring is full, and returns false.
    boolean block() {
        blocked = true;
        wake();
        return false;
    }

    /// Notes something that the peer may be asleep for.
    void changed(int what) {
        unsettled |= what;
        wake();
        ringIfWanted(what);
    }

    private boolean wantsRoom() {
        return (RingLayout.acquire(inbound.address() + RingLayout.WANTS) & RingLayout.WANTS_ROOM) != 0;
    }

    /// Goes on with what had to stop, and returns how much that was.
    private int resume() {
        int work = copied >= COPIED_PER_POLL ? 1 : 0;
        copied = 0;
        if (blocked && !ended && peer().writer().hasGainedRoom()) {
            blocked = false;
            work++;
        }
        if (work > 0) {
            owner.roomMayExist();
        }
        return work + (served == null || ended ? 0 : served.advance());
    }

    private void settle() {
        reader.publish();
        VarHandle.fullFence();
        ringIfWanted(unsettled);
        unsettled = 0;
    }

    private void ringIfWanted(int what) {
        Peer other = peer();
        if ((RingLayout.acquire(other.wants()) & what) != 0 && RingLayout.exchange(other.wants(), 0) != 0) {
            other.doorbell().ring(other.number());
        }
    }

    private void fail(TransportException cause) {
        if (!ended) {
            ended = true;
            owner.failed(this, cause);
        }
    }

    private ServedOperations served() {
        if (served == null) {
            served = new ServedOperations(this, owner, driver.device.ranges, peer().writer());
        }
        return served;
    }

    private Peer peer() {
        return requireNonNull(peer);
    }
}
