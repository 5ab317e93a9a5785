package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.MessageLink;
import dev.verbena.spi.RecordWriter;
import dev.verbena.spi.Transfer;
import dev.verbena.spi.support.PacketChannel;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.ports.PortAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/// One connection over RC, which swaps addresses with the peer and then hands its traffic to an [RcConnection].
final class VerbsLink implements MessageLink, MemoryLink {
    private static final int ADDRESS_VERSION = 1;

    /// Large enough for full speed, and small enough that messages and progress show between pieces.
    private static final long MAX_PIECE = 1 << 20;

    private final AdapterDriver<WorkerQueues> driver;
    private final DriverHost host;
    private final RcPath path;
    private final LinkOwner owner;
    private final int firstSequence = ThreadLocalRandom.current().nextInt(1 << 24);
    private @Nullable RcConnection connection;
    private long maxPiece;
    private boolean atomics;

    /// The peer, while the kernel looks for its MAC address.
    private volatile @Nullable PortAddress sought;

    VerbsLink(AdapterDriver<WorkerQueues> driver, DriverHost host, RcPath path, LinkOwner owner) {
        this.host = host;
        this.driver = driver;
        this.path = path;
        this.owner = owner;
    }

    @Override
    public byte[] address() {
        try {
            Encoder out = path.portAddress()
                    .encode(new Encoder().int8(ADDRESS_VERSION))
                    .int32(open().pair.number())
                    .int32(firstSequence)
                    .int8(path.incomingReads())
                    .int8(path.adapter().limits.hasAtomics() ? 1 : 0);
            return path.offerPartitions(path.adapter().probes().encode(out)).toBytes();
        } catch (VerbsException | IllegalArgumentException e) {
            throw AdapterDriver.translate(e);
        }
    }

    @Override
    public void start(byte[] peerAddress) {
        Decoder in = Link.decodeAddress(peerAddress, ADDRESS_VERSION);
        PortAddress peer = PortAddress.decode(in);
        try {
            if (!path.face(peer, _ -> true)) {
                throw RcPath.unreachable("no active port can reach " + peer);
            }
            long largest = Math.min(path.portAddress().maxMessageSize(), peer.maxMessageSize());
            if (largest < PacketChannel.PACKET_SIZE) {
                throw RcPath.unreachable("a port carries messages of only " + largest + " bytes");
            }
            maxPiece = Math.min(MAX_PIECE, largest);
            var peerPair = new RcPath.Peer(peer, in.int32(), in.int32(), in.int8());
            atomics = in.int8() != 0 && path.adapter().limits.hasAtomics();
            RemoteBuffer peerProbes = ProbeMemory.decode(in);
            path.agreeOnPartition(in);
            RcConnection opened = open();
            onceFound(peer, () -> {
                path.connect(opened.pair, firstSequence, peerPair);
                opened.start(peerProbes, path.mtuTo(peer));
            });
        } catch (VerbsException | IllegalArgumentException e) {
            throw AdapterDriver.translate(e);
        }
    }

    @Override
    public boolean isStarting() {
        return sought != null;
    }

    @Override
    public @Nullable String delay() {
        PortAddress peer = sought;
        return peer != null ? nobodyAt(peer) : connection == null ? null : connection.delay();
    }

    @Override
    public void becomeRail() {
        connection().readBehindWrites();
    }

    /// A queue pair in its error state neither sends nor takes anything.
    @Override
    public boolean endsWithDestroy() {
        return true;
    }

    @Override
    public Device device() {
        return path.adapter();
    }

    @Override
    public RecordWriter writer() {
        return connection().packets.writer;
    }

    @Override
    public boolean reserve(int recordSize) {
        return connection().packets.reserve(recordSize);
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
        stopSeeking();
        if (connection != null) {
            connection.end();
        }
    }

    private void onceFound(PortAddress peer, Runnable connect) {
        CompletableFuture<Boolean> found = path.find(peer);
        if (found.getNow(false)) {
            connect.run();
            return;
        }
        sought = peer;
        var _ = found.thenAccept(answers -> post(() -> {
            if (sought != null) {
                finishStart(answers, peer, connect);
            }
        }));
    }

    private void finishStart(boolean answers, PortAddress peer, Runnable connect) {
        stopSeeking();
        try {
            if (!answers) {
                throw RcPath.unreachable(nobodyAt(peer));
            }
            connect.run();
            owner.needsFlush();
        } catch (RuntimeException e) {
            owner.failed(this, AdapterDriver.translate(e));
        }
    }

    /// The worker may have closed once the link is destroyed.
    private synchronized void post(Runnable task) {
        if (sought != null) {
            host.post(task);
        }
    }

    private synchronized void stopSeeking() {
        sought = null;
    }

    private String nobodyAt(PortAddress peer) {
        return "nobody answers " + path.portAddress().gid() + " for " + peer.gid()
                + "; check the cable, the VLAN and the route";
    }

    private RcConnection open() {
        if (connection == null) {
            connection = new RcConnection(this, owner, path, driver.partOn(path.adapter()));
            connection.prepare(path.port(), path.firstPartitionIndex());
        }
        return connection;
    }

    private RcConnection connection() {
        return requireNonNull(connection);
    }
}
