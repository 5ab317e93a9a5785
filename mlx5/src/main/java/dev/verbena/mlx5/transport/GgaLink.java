package dev.verbena.mlx5.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.mlx5.direct.CopyQueue;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.ports.PortAddress;
import dev.verbena.verbs.transport.AdapterDriver;
import dev.verbena.verbs.transport.CompletionQueues;
import dev.verbena.verbs.transport.RcPath;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/// One `gga` connection, which checks that the peer is on the same adapter and swaps addresses with it.
final class GgaLink implements MemoryLink {
    private static final int ADDRESS_VERSION = 1;

    /// The most that UCX gives the engine at once, whatever the firmware allows.
    private static final int MAX_PIECE = 2 << 20;

    private final GgaTransport transport;
    private final AdapterDriver<CompletionQueues> driver;
    private final RcPath path;
    private final LinkOwner owner;
    private final int firstSequence = ThreadLocalRandom.current().nextInt(1 << 24);
    private @Nullable GgaEndpoint endpoint;
    private int maxPiece;

    GgaLink(GgaTransport transport, AdapterDriver<CompletionQueues> driver, RcPath path, LinkOwner owner) {
        this.transport = transport;
        this.driver = driver;
        this.path = path;
        this.owner = owner;
    }

    @Override
    public byte[] address() {
        try {
            Encoder out = path.portAddress()
                    .encode(new Encoder().int8(ADDRESS_VERSION))
                    .int64(path.adapter().limits.systemImageGuid())
                    .int24(open().queue.pair.number())
                    .int24(device().flushKeyIndex)
                    .int24(firstSequence)
                    .int8(path.incomingReads());
            return path.offerPartitions(out).toBytes();
        } catch (VerbsException | IllegalArgumentException e) {
            throw AdapterDriver.translate(e);
        }
    }

    @Override
    public void start(byte[] peerAddress) {
        Decoder in = Link.decodeAddress(peerAddress, ADDRESS_VERSION);
        PortAddress peer = PortAddress.decode(in);
        long image = in.int64();
        int peerNumber = in.int24();
        int flushKeyIndex = in.int24();
        try {
            if (!path.face(peer, adapter -> adapter.limits.systemImageGuid() == image)) {
                throw RcPath.unreachable(String.format(
                        "no active port here is on the peer's adapter (system image %016x) and can reach %s; gga joins only"
                                + " two functions of one adapter, so use mlx5 or verbs",
                        image, peer));
            }
            maxPiece = Math.min(MAX_PIECE, CopyQueue.largestCopy(Devx.of(path.adapter().device)));
            var peerPair = new RcPath.Peer(peer, peerNumber, in.int24(), in.int8());
            path.agreeOnPartition(in);
            path.connect(open().queue.pair, firstSequence, peerPair);
            endpoint().start(new RemoteBuffer(0, flushKeyIndex << 8, Long.BYTES));
        } catch (VerbsException | IllegalArgumentException e) {
            throw AdapterDriver.translate(e);
        }
    }

    @Override
    public GgaDevice device() {
        try {
            return transport.deviceOn(path.adapter());
        } catch (VerbsException e) {
            throw AdapterDriver.translate(e);
        }
    }

    @Override
    public boolean hasAtomics() {
        return false;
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
    public boolean endsWithDestroy() {
        return true;
    }

    @Override
    public RemoteKey importKey(byte[] descriptor) {
        return device().importKey(descriptor);
    }

    @Override
    public boolean post(Transfer transfer, long offset, long length) {
        return endpoint().post(transfer, offset, (int) length);
    }

    @Override
    public void flush() {
        endpoint().flush();
    }

    @Override
    public void destroy() {
        if (endpoint != null) {
            endpoint.destroy();
        }
    }

    private GgaEndpoint open() {
        if (endpoint == null) {
            endpoint = new GgaEndpoint(this, owner, device(), path, driver.partOn(path.adapter()));
            endpoint.queue.prepare(path.port(), path.firstPartitionIndex());
        }
        return endpoint;
    }

    private GgaEndpoint endpoint() {
        return requireNonNull(endpoint);
    }
}
