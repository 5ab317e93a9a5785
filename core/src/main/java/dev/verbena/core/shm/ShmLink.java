package dev.verbena.core.shm;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.memory.SharedFile;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.Undo;
import dev.verbena.spi.Device;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.MessageLink;
import dev.verbena.spi.ReceiveWindow;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordWriter;
import dev.verbena.spi.Transfer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// One connection over shared memory. Each side makes the ring that it reads, and maps the other's.
///
/// A fence for each message would wait for its cache line. So a send looks at the peer's [SleepFlag] without one,
/// and the next poll or push looks again with one.
final class ShmLink implements MessageLink, MemoryLink, RingReader.Handler {
    /// This many messages between two polls make a stream.
    private static final int STREAM_BURST = 8;

    private static final int OTHER_RECORDS_PER_POLL = 64;

    /// Bounds how long copies can keep the worker from its other endpoints.
    private static final int COPIED_PER_POLL = 4 << 20;

    /// The bytes that a link's own ring counts against the memory limit. If the ring is widened, the writing side
    /// counts the extra.
    private static final int COST = RingLayout.RING + RingLayout.CAPACITY;

    /// The other side's memory.
    ///
    /// @param process 0 for a peer that was reached by socket, whose regions cannot be mapped
    private record Peer(
            int process, Pages pages, SleepFlag flag, RingWriter writer, Doorbell.Remote doorbell, int number) {}

    final LinkSetup setup;
    boolean watched;
    int idlePolls;
    private final ShmDriver driver;
    private final LinkOwner owner;
    private final int number;
    private final SharedFile file;
    private final MemorySegment inbound;
    private final int ringSize;
    private final SleepFlag flag;
    private final ReadPause pause = new ReadPause(System::nanoTime);
    private RingReader reader;

    /// The writer of messages into the peer's ring. It has a field here because every poll looks at it.
    private RecordWriter messages = new RecordWriter(RingLayout.PACKED, 0, 0);

    private @Nullable Peer peer;
    private @Nullable ServedOperations served;
    private @Nullable CopyWatch watch;
    private WideRings.@Nullable Ring standing;

    /// What has happened since the last fence that the peer may be waiting for, as bits of a [SleepFlag].
    private int unsettled;

    private long settledMessages;
    private long lastBurst;
    private int otherRecords;
    private long messagesAtRead;
    private boolean blocked;
    private boolean blockedInLap;
    private long copied;
    private boolean packed;
    private boolean greeted;
    private boolean ended;

    ShmLink(ShmDriver driver, LinkOwner owner, int number) throws IOException {
        this.driver = driver;
        this.owner = owner;
        this.number = number;
        ringSize = owner.peerVersion() < 2 || SharedFile.MUST_RESERVE ? RingLayout.CAPACITY : RingLayout.WIDE;
        driver.device.account.allocate(COST);
        try {
            file = new SharedFile(RingLayout.PURPOSE, RingLayout.RING + ringSize);
        } catch (IOException e) {
            driver.device.account.free(COST);
            throw e;
        }
        inbound = file.pages.segment().asReadOnly();
        flag = SleepFlag.of(inbound.address());
        reader = new RingReader(inbound.address(), ringSize, RingLayout.PACKED);
        setup = new LinkSetup(this, driver, number, file.ticket);
    }

    @Override
    public byte[] address() {
        return setup.address();
    }

    @Override
    public void start(byte[] peerAddress) {
        setup.start(peerAddress);
    }

    /// Maps the peer's ring and bell, and greets it.
    ///
    /// @param process the one that has the address's descriptors, which is [SharedFile#SELF] if they came by socket
    void attach(int process, LinkAddress address) throws IOException {
        packed = address.version() != 1;
        RecordFormat format = packed ? RingLayout.PACKED : RingLayout.LINED;
        reader = new RingReader(inbound.address(), ringSize, format);
        SharedFile.Ticket ticket = address.ring();
        try (Undo undo = new Undo()) {
            if (ticket.high() == file.ticket.high() && ticket.low() == file.ticket.low()) {
                throw RingLayout.damage("it gave our own ring as its own");
            }
            Pages pages = SharedFile.map(process, ticket, RingLayout.PURPOSE, false);
            undo.add(pages::free);
            long size = pages.segment().byteSize() - RingLayout.RING;
            if (size != RingLayout.CAPACITY && size != RingLayout.WIDE) {
                throw RingLayout.damage("its ring has another size");
            }
            long base = pages.segment().address();
            peer = new Peer(
                    process == SharedFile.SELF ? 0 : process,
                    pages,
                    SleepFlag.of(base),
                    new RingWriter(base, (int) size, format, this::onLap),
                    driver.doorbellOf(process, address.bell()),
                    address.number());
            var _ = undo.keep();
        }
        messages = peer().writer().messages;
        standing = driver.wideRings.new Ring(this, peer().pages().segment().address());
        driver.device.account.addMapped(peer().pages().segment().byteSize());
        watch = new CopyWatch(inbound.address(), peer().doorbell().pipe, driver.device.watches);
        driver.device.watches.add(watch);
        // An empty ring has room, and its first record needs no wrap.
        peer().writer().commit(RingLayout.GREETING, 0);
        wrote();
    }

    /// Rings the peer's bell, whether or not it asked.
    void ring() {
        peer().doorbell().ring(peer().number());
    }

    @Override
    public Device device() {
        return driver.device;
    }

    @Override
    public RecordWriter writer() {
        return messages;
    }

    @Override
    public boolean reserve(int size) {
        wake();
        return !ended && (peer().writer().lend(size, isStreaming()) || block());
    }

    @Override
    public boolean hasAtomics() {
        return true;
    }

    /// Always true, though only memory that cannot be mapped needs the peer to poll.
    @Override
    public boolean needsPeerProgress() {
        return true;
    }

    @Override
    public long maxPieceSize() {
        return COPIED_PER_POLL;
    }

    @Override
    public boolean sharesGpuHandles() {
        return packed && peer().process() != 0;
    }

    @Override
    public RemoteKey importKey(byte[] descriptor) {
        // The first release lays its regions out differently, and serves them on request all the same.
        return new RemoteRange(driver.device.mappings, packed ? peer().process() : 0, descriptor);
    }

    @Override
    public boolean post(Transfer transfer, long offset, long length) {
        RemoteRange remote = (RemoteRange) transfer.remote();
        if (ended) {
            return false;
        }
        wake();
        if (!remote.isDirect(driver.files)) {
            return served().ask(transfer, offset, length);
        }
        if (copied >= COPIED_PER_POLL) {
            return false;
        }
        copied += length;
        long ring = peer().pages().segment().address();
        long value;
        try {
            if (!CopyWatch.enter(ring, remote.digest)) {
                // The owner has ended the connection, and the socket will say why.
                return false;
            }
            value = remote.apply(transfer, offset, length, driver.files);
        } finally {
            CopyWatch.leave(ring);
        }
        owner.pieceDone(transfer.id(), value, null);
        return true;
    }

    @Override
    public void flush() {
        if (!ended) {
            settle();
        }
    }

    @Override
    public void destroy() {
        ended = true;
        driver.forget(this, number);
        file.withdraw();
        driver.device.account.free(COST);
        if (watch == null) {
            file.pages.free();
        } else {
            settle();
            driver.device.account.addMapped(-peer().pages().segment().byteSize());
            requireNonNull(standing).close();
            if (watch.end(file.pages::free)) {
                driver.unmap(file.pages);
            }
        }
        if (peer != null) {
            peer.writer().reclaim();
            driver.unmap(peer.pages());
            driver.release(peer.doorbell());
        }
    }

    @Override
    public long onMessages(ReceiveWindow window, long from, long to, long header) {
        return greeted ? owner.received(window, inbound, from, to, header) : from;
    }

    @Override
    public void onRecord(int kind, long body, int length) {
        otherRecords++;
        if (kind == RingLayout.REQUEST && greeted) {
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
            if (!pause.isOn()) {
                if (!ended && reader.hasRecord()) {
                    work = read();
                } else {
                    pause.idle();
                }
            } else if (messages.messages() == settledMessages) {
                return 0;
            }
            if (copied > 0 || blocked || served != null) {
                work += resume();
            }
            if (work > 0 || messages.messages() != settledMessages) {
                settle();
            }
        } catch (Throwable thrown) {
            fail(thrown);
        }
        idlePolls = work > 0 ? 0 : Math.min(idlePolls + 1, Integer.MAX_VALUE / 2);
        return work;
    }

    /// Notes that the driver polls it no more. The next send must then come through [#reserve].
    void unwatched() {
        watched = false;
        peer().writer().reclaim();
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
        flag.ask(SleepFlag.DATA | (blocked ? SleepFlag.ROOM : 0));
        try {
            flush();
            return ended || (!reader.hasRecord() && resume() == 0 && (!blocked || flag.isAsking(SleepFlag.ROOM)));
        } catch (Throwable thrown) {
            fail(thrown);
            return false;
        }
    }

    /// Notes that the peer's ring is full, and returns false.
    boolean block() {
        blockedInLap = true;
        blocked = true;
        wake();
        return false;
    }

    RingWriter ringWriter() {
        return peer().writer();
    }

    /// As [RingWriter#narrow].
    boolean narrow() {
        try {
            boolean left = !ended && ringWriter().narrow();
            wrote();
            return left;
        } catch (Throwable thrown) {
            fail(thrown);
            return false;
        }
    }

    private boolean isStreaming() {
        return Math.max(lastBurst, messages.messages() - settledMessages) >= STREAM_BURST;
    }

    private void onLap() {
        if (blockedInLap || isStreaming()) {
            requireNonNull(standing).onLap();
        }
        blockedInLap = false;
    }

    /// Announces records that are not messages.
    void wrote() {
        unsettled |= SleepFlag.DATA;
        wake();
        settle();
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

    /// Reads one run of messages, or a number of other records.
    private int read() {
        int runs = 0;
        int bytes = 0;
        otherRecords = 0;
        do {
            bytes += reader.read(this);
        } while (++runs == otherRecords && runs < OTHER_RECORDS_PER_POLL && reader.hasRecord());
        pause.read(bytes, idlePolls == 0 && otherRecords == 0 && messages.messages() == messagesAtRead);
        messagesAtRead = messages.messages();
        return runs;
    }

    private void settle() {
        long sent = messages.messages();
        if (sent != settledMessages) {
            unsettled |= SleepFlag.DATA;
            lastBurst = sent - settledMessages;
        }
        unsettled |= reader.publish() ? SleepFlag.ROOM : 0;
        settledMessages = sent;
        if (unsettled != 0 && peer().flag().answer(unsettled)) {
            ring();
        }
        unsettled = 0;
    }

    void fail(Throwable cause) {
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
