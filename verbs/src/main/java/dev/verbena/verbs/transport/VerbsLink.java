package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Transfer;
import dev.verbena.verbs.DeviceAttributes;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/// One connection over RC: picks a port, and swaps addresses with the peer.
///
/// The server waits for the client's address before it picks its own port.
final class VerbsLink implements Link {
    private static final int ADDRESS_VERSION = 1;
    private static final int MOST_READS = 16;

    /// Large enough for full speed, and small enough that messages and progress show between pieces.
    private static final long MAX_PIECE = 1 << 20;

    /// 0.64 ms. Credits make it all but unused.
    private static final int NOT_READY_TIMER = 12;

    /// 1.07 s for each of 8 tries, which outlasts a congested fabric or a link that flaps.
    private static final int ACK_TIMEOUT = 18;

    private final VerbsDriver driver;
    private final LinkOwner owner;
    private final int firstSequence = ThreadLocalRandom.current().nextInt(1 << 24);
    private final boolean hasAlternative;
    private @Nullable Exit exit;
    private @Nullable RcConnection connection;
    private long maxPiece;
    private boolean atomics;

    VerbsLink(VerbsDriver driver, LinkOwner owner) {
        this.driver = driver;
        this.owner = owner;
        List<Exit> exits = owner.isInitiator()
                ? Exit.forClient(driver.inventory.exits(), owner.localAddress().getAddress())
                : List.of();
        hasAlternative = owner.earlierAttempts() + 1 < exits.size();
        if (owner.isInitiator() && owner.earlierAttempts() >= exits.size()) {
            throw unreachable("no port is active; check the cable and `ip link`");
        }
        exit = owner.isInitiator() ? exits.get(owner.earlierAttempts()) : null;
    }

    @Override
    public boolean hasAlternative() {
        return hasAlternative;
    }

    @Override
    public byte[] address() {
        try {
            DeviceAttributes limits = adapter().limits;
            return exit().station()
                    .encode(new Encoder().int8(ADDRESS_VERSION))
                    .int32(open().pair.number())
                    .int32(firstSequence)
                    .int8(Math.min(MOST_READS, limits.maxIncomingReads()))
                    .int8(limits.hasAtomics() ? 1 : 0)
                    .toBytes();
        } catch (VerbsException | IllegalArgumentException e) {
            throw VerbsTransport.translate(e);
        }
    }

    @Override
    public void start(byte[] peerAddress) {
        Decoder in = Link.decodeAddress(peerAddress, ADDRESS_VERSION);
        Station peer = Station.decode(in);
        try {
            if (exit == null) {
                exit = Exit.forServer(
                                driver.inventory.exits(), owner.localAddress().getAddress(), peer)
                        .orElseThrow(() -> unreachable("no active port can reach " + peer));
            }
            connect(peer, in.int32(), in.int32(), in.int8());
            atomics = in.int8() != 0 && adapter().limits.hasAtomics();
        } catch (VerbsException | IllegalArgumentException e) {
            throw VerbsTransport.translate(e);
        }
        if (owner.isInitiator()) {
            connection().greet();
        }
    }

    @Override
    public Device device() {
        return adapter();
    }

    @Override
    public boolean send(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength) {
        return connection().send(header, headerOffset, headerLength, payload, payloadOffset, payloadLength);
    }

    @Override
    public void consumed(int length) {
        connection().consumed();
    }

    @Override
    public boolean hasAtomics() {
        return atomics;
    }

    @Override
    public boolean needsPeerProgress() {
        return false;
    }

    @Override
    public long maxPieceSize() {
        return maxPiece;
    }

    @Override
    public RemoteKey importKey(byte[] descriptor) {
        return Adapter.Remote.decode(descriptor);
    }

    @Override
    public boolean post(Transfer transfer, long offset, long length) {
        try {
            return connection().post(transfer, offset, length);
        } catch (IllegalArgumentException misaligned) {
            throw new TransportException(TransportException.Kind.ACCESS, "the key misstates its share", misaligned);
        }
    }

    @Override
    public void flush() {
        connection().flush();
    }

    @Override
    public void destroy() {
        if (connection != null) {
            connection.end();
        }
    }

    private void connect(Station peer, int peerNumber, int peerSequence, int peerReads) {
        Station own = exit().station();
        DeviceAttributes limits = adapter().limits;
        long largest = Math.min(own.maxMessageSize(), peer.maxMessageSize());
        if (largest < MAX_MESSAGE_SIZE) {
            throw unreachable("a port carries messages of only " + largest + " bytes");
        }
        maxPiece = Math.min(MAX_PIECE, largest);
        QueuePair pair = open().pair;
        pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .path(exit().pathTo(peer))
                .mtu(Math.min(own.mtu(), peer.mtu()))
                .peerNumber(peerNumber)
                .receiveSequence(peerSequence)
                .incomingReads(Math.min(MOST_READS, limits.maxIncomingReads()))
                .notReadyTimer(NOT_READY_TIMER));
        pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                .sendSequence(firstSequence)
                .outgoingReads(Math.min(peerReads, limits.maxOutgoingReads()))
                .ackTimeout(ACK_TIMEOUT)
                .retries(7)
                .notReadyRetries(7));
    }

    private RcConnection open() {
        if (connection == null) {
            connection = new RcConnection(this, owner, driver.queuesOf(adapter()));
            connection.prepare(exit().port());
        }
        return connection;
    }

    private RcConnection connection() {
        return requireNonNull(connection);
    }

    private Adapter adapter() {
        return driver.inventory.adapterOf(exit());
    }

    private Exit exit() {
        return requireNonNull(exit);
    }

    private static TransportException unreachable(String reason) {
        return new TransportException(TransportException.Kind.NO_TRANSPORT, reason);
    }
}
