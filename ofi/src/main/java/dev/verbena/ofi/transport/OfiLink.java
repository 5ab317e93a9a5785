package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.ofi.Address;
import dev.verbena.ofi.Completion;
import dev.verbena.ofi.EndpointType;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.RemoteBuffer;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.MessageLink;
import dev.verbena.spi.RecordWriter;
import dev.verbena.spi.Transfer;
import dev.verbena.spi.support.Slots.Slot;
import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/// One connection over one provider. Any error from the provider ends it.
final class OfiLink implements MessageLink, MemoryLink {
    private static final int ADDRESS_VERSION = 1;
    private static final SecureRandom NONCES = new SecureRandom();

    /// Large enough for full speed, and small enough that messages and progress show between pieces.
    private static final long MAX_PIECE = 1 << 20;

    static final int MAX_PIECES_IN_FLIGHT = 64;

    /// A bit in a token. It marks a write that completes only with the read behind it, and it marks that read. The bits
    /// below it in the read's token say how many writes the read completes.
    private static final int FLUSHED = 1 << 16;

    /// Refusals further apart than this are not one stall: the user had stopped trying.
    private static final long SEPARATE_REFUSALS_NANOS = 1_000_000_000;

    final LinkEndpoint linkEndpoint;
    final int number;

    private final WorkerQueue shared;
    private final LinkOwner owner;
    private final PacketCarrier packets;
    private final @Nullable WriteFlusher flusher;
    private final long nonce = NONCES.nextLong();
    private boolean connected;
    private boolean proved;
    private boolean ended;
    private boolean destroyed;
    private boolean rail;
    private int piecesInFlight;

    private boolean retrying;
    private boolean stalling;
    private long firstRefusal;
    private long lastRefusal;

    OfiLink(WorkerQueue shared, LinkOwner owner) {
        this.shared = shared;
        this.owner = owner;
        if (shared.localInterface.info().endpointType() == EndpointType.MSG) {
            linkEndpoint = new MsgLinkEndpoint(this, shared, owner.isInitiator());
        } else {
            linkEndpoint = shared.transport.traits.sharesEndpoint
                    ? new SharedLinkEndpoint(this, shared)
                    : new ShmLinkEndpoint(this, shared);
        }
        flusher = shared.transport.traits.completesWritesEarly ? new WriteFlusher() : null;
        packets = new PacketCarrier(this, owner, shared, linkEndpoint);
        number = shared.add(this);
    }

    @Override
    public byte[] address() {
        try {
            Address own = linkEndpoint.address();
            return new Encoder()
                    .int8(ADDRESS_VERSION)
                    .int64(nonce)
                    .text(protocol())
                    .int32(own == null ? 0 : own.format())
                    .bytes(own == null ? new byte[0] : own.bytes())
                    .int64(linkEndpoint.tag())
                    .toBytes();
        } catch (OfiException e) {
            throw OfiTransport.translate(e);
        }
    }

    @Override
    public void start(byte[] peerAddress) {
        Decoder in = Link.decodeAddress(peerAddress, ADDRESS_VERSION);
        long token = nonce ^ in.int64();
        String theirs = in.text();
        String ours = protocol();
        if (!theirs.equals(ours)) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    "one side has " + theirs + " and the other " + ours + "; use the same libfabric on both");
        }
        int format = in.int32();
        byte[] name = in.bytes();
        long tag = in.int64();
        packets.channel.setMark((int) (token >>> 32));
        try {
            linkEndpoint.start(name.length == 0 ? null : Address.of(format, name), tag, token);
        } catch (OfiException | IllegalArgumentException e) {
            throw OfiTransport.translate(e);
        }
    }

    @Override
    public Device device() {
        return linkEndpoint.deviceForPeer();
    }

    @Override
    public RecordWriter writer() {
        return packets.channel.writer;
    }

    @Override
    public boolean reserve(int recordSize) {
        return packets.channel.reserve(recordSize);
    }

    @Override
    public boolean hasAtomics() {
        return false;
    }

    @Override
    public boolean needsPeerProgress() {
        return !shared.transport.traits.offloaded;
    }

    @Override
    public long maxPieceSize() {
        return Math.min(MAX_PIECE, shared.localInterface.info().maxMessageSize());
    }

    @Override
    public void becomeRail() {
        rail = true;
    }

    @Override
    public boolean endsWithDestroy() {
        return shared.transport.traits.endsWithClose;
    }

    @Override
    public RemoteKey importKey(byte[] descriptor) {
        return OfiDevice.Remote.decode(descriptor);
    }

    @Override
    public boolean post(Transfer transfer, long offset, long length) {
        if (ended || piecesInFlight >= MAX_PIECES_IN_FLIGHT) {
            return false;
        }
        MemoryRegion local = linkEndpoint.device().regionOf(transfer.local());
        OfiDevice.Remote key = (OfiDevice.Remote) transfer.remote();
        RemoteBuffer remote = key.buffer();
        long localOffset = transfer.localOffset() + offset;
        long remoteOffset = transfer.remoteOffset() + offset;
        if (remoteOffset + length > remote.size()) {
            throw new TransportException(TransportException.Kind.ACCESS, "the key claims more than was shared");
        }
        try {
            if (transfer.kind() == Transfer.Kind.READ) {
                return count(linkEndpoint.read(local, localOffset, length, remote, remoteOffset, token(transfer.id())));
            }
            if (flusher == null
                    || !(rail
                            || key.onGpu()
                            || shared.transport.settings.adapters().flushWrites())) {
                return count(
                        linkEndpoint.write(local, localOffset, length, remote, remoteOffset, token(transfer.id())));
            }
            if (!flusher.isFull()
                    && (flusher.joinsBatch(remote) || readBehind(flusher))
                    && count(linkEndpoint.write(
                            local, localOffset, length, remote, remoteOffset, token(FLUSHED | transfer.id())))) {
                flusher.add(transfer.id(), remote, length);
                owner.needsFlush();
                return true;
            }
        } catch (OfiException e) {
            fail(e);
        }
        return false;
    }

    @Override
    public void flush() {
        try {
            if (connected && !ended) {
                packets.channel.flush();
                var _ = flusher != null && flusher.batchWrites() > 0 && readBehind(flusher);
            }
        } catch (Throwable thrown) {
            fail(thrown);
        }
    }

    @Override
    public void destroy() {
        ended = true;
        destroyed = true;
        linkEndpoint.close();
        packets.close();
    }

    /// Called once the link is destroyed and the provider has nothing of it.
    void released() {
        shared.remove(number);
        packets.releaseSends();
    }

    long token(int index) {
        return (long) number << 32 | index;
    }

    void endpointOpened() {
        packets.channel.postReceives();
    }

    /// Only the client greets. Before 2.0, shm crashes on a first message from a peer that has since gone, unless
    /// it had mapped that peer, and the client learns the server's address last.
    void connected() {
        connected = true;
        packets.channel.greet();
        flush();
    }

    void proved() {
        proved = true;
        linkEndpoint.proved();
        flush();
        owner.proved(this);
    }

    boolean hasEnded() {
        return ended;
    }

    boolean isDestroyed() {
        return destroyed;
    }

    boolean isRail() {
        return rail;
    }

    /// Returns whether the two sides may have had operations in flight, and have not said goodbye.
    boolean isCutShort() {
        return proved && owner.expectsMessages();
    }

    int piecesInFlight() {
        return piecesInFlight;
    }

    /// A completion with our number may be that of an earlier link, which had the number before us.
    @SuppressWarnings("ReferenceEquality")
    void onCompletion(Completion completion) {
        if (completion.endpoint() != linkEndpoint.endpoint()) {
            return;
        }
        int index = (int) completion.token();
        Completion.Kind kind = completion.kind();
        OfiException failure = completion.failure();
        try {
            if (kind == Completion.Kind.READ || kind == Completion.Kind.WRITE) {
                onPieceDone(kind, index, failure);
            } else if (kind == Completion.Kind.SEND) {
                packets.onSent(index);
            } else if (failure == null && !ended) {
                packets.onReceived(index, completion.length());
            }
            if (failure != null) {
                fail(explain(failure));
            }
        } catch (Throwable thrown) {
            fail(thrown);
        }
        if (kind != Completion.Kind.RECEIVE) {
            linkEndpoint.completed(failure);
        }
    }

    /// Takes a packet from a shared endpoint, with its buffer.
    void onPacket(int sequence, Slot slot, long length) {
        try {
            packets.onPacket(sequence, slot, length);
        } catch (Throwable thrown) {
            fail(thrown);
        }
    }

    void accepted() {
        stalling = false;
    }

    /// Notes that the provider said "try again", which some say for ever about a dead peer.
    void refused() {
        long now = System.nanoTime();
        if (!stalling || now - lastRefusal > SEPARATE_REFUSALS_NANOS) {
            stalling = true;
            firstRefusal = now;
        }
        lastRefusal = now;
        if (proved
                && now - firstRefusal > shared.transport.settings.stallTimeout().toNanos()) {
            fail(new TransportException(
                    TransportException.Kind.TIMED_OUT,
                    "the provider has taken nothing for the whole stall timeout; check that the peer is polling"));
        } else {
            retryLater();
        }
    }

    void retryLater() {
        if (!retrying) {
            retrying = true;
            shared.retryLater(this);
        }
    }

    void retry() {
        retrying = false;
        if (!ended) {
            try {
                packets.deliver();
            } catch (Throwable thrown) {
                fail(thrown);
            }
            flush();
            owner.roomMayExist();
        }
    }

    /// What the provider reports may be only the peer's death, which the socket explains better in a moment.
    void fail(Throwable cause) {
        if (ended) {
            return;
        }
        ended = true;
        if (cause instanceof OfiException
                || (cause instanceof TransportException known && known.kind() == TransportException.Kind.DEVICE)) {
            owner.disconnected(this, () -> OfiTransport.translate((RuntimeException) cause));
        } else {
            owner.failed(this, cause instanceof RuntimeException e ? OfiTransport.translate(e) : cause);
        }
    }

    private String protocol() {
        return shared.localInterface.info().provider() + " "
                + shared.localInterface.info().endpointType();
    }

    private boolean count(boolean posted) {
        if (posted) {
            piecesInFlight++;
            accepted();
        } else {
            refused();
        }
        return posted;
    }

    private boolean readBehind(WriteFlusher writes) {
        Slot sink = shared.sink();
        if (!count(linkEndpoint.read(
                linkEndpoint.device().regionOf(sink.slab()),
                sink.offset(),
                1,
                writes.batchTarget(),
                0,
                token(FLUSHED | writes.batchWrites())))) {
            return false;
        }
        writes.endBatch();
        return true;
    }

    private void onPieceDone(Completion.Kind kind, int index, @Nullable OfiException failure) {
        piecesInFlight--;
        if (index < FLUSHED || (kind == Completion.Kind.WRITE && failure != null)) {
            report(index & ~FLUSHED, failure);
        } else if (kind == Completion.Kind.READ) {
            for (int left = index - FLUSHED; left > 0; left--) {
                report(requireNonNull(flusher).removeOldest(), failure);
            }
        }
    }

    private void report(int id, @Nullable OfiException failure) {
        if (!ended && failure == null) {
            owner.pieceDone(id, 0, null);
        } else if (!ended && failure != null && shared.transport.traits.isRefusal(failure)) {
            TransportException refusal = MemoryLink.refusedAccess(failure);
            owner.pieceDone(id, 0, refusal);
            ended = true;
            owner.failed(this, refusal);
        }
    }

    static RuntimeException explain(OfiException failure) {
        return failure.isCancelled()
                ? new TransportException(
                        TransportException.Kind.DEVICE,
                        "libfabric's connection broke, as it does when either side uses a share that was closed",
                        failure)
                : failure;
    }
}
