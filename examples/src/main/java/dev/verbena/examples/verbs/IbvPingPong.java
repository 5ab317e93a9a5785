package dev.verbena.examples.verbs;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.verbena.mlx5.Mlx5;
import dev.verbena.verbs.AddressHandle;
import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.Gid;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.PreparedRequest;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.SendBatch;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/// A peer for rdma-core's `ibv_rc_pingpong`, `ibv_uc_pingpong` and `ibv_ud_pingpong`, connected by hand.
///
/// `-t` is `rc`, `uc` or `ud`. The other options are theirs: `-d` device, `-g` GID index, `-p` port, `-s`
/// size and `-n` iterations. With a host it is the client. As the server it listens at `-b`, or on loopback.
/// `-X` runs the same code on DEVX queues, which Java drives directly.
public final class IbvPingPong {
    private static final int PORT = 1;
    private static final int QUEUE_KEY = 0x11111111;
    private static final int RECEIVES = 16;

    /// The C programs send this byte, over and over.
    private static final byte FILLER = 0x7b;

    /// What the two sides swap over TCP, as `lid:qpn:psn:gid` in hexadecimal with a NUL.
    private record Card(int lid, int number, int sequence, Gid gid) {
        static Card read(Socket socket) throws IOException {
            String[] fields = new String(socket.getInputStream().readNBytes(52), US_ASCII).split("[:\0]", -1);
            if (fields.length != 5) {
                throw new IOException("the peer is not an ibv pingpong");
            }
            return new Card(
                    HexFormat.fromHexDigits(fields[0]),
                    HexFormat.fromHexDigits(fields[1]),
                    HexFormat.fromHexDigits(fields[2]),
                    Gid.of(HexFormat.of().parseHex(fields[3])));
        }

        void write(Socket socket) throws IOException {
            socket.getOutputStream()
                    .write(String.format("%04x:%06x:%06x:%016x%016x\0", lid, number, sequence, gid.high(), gid.low())
                            .getBytes(US_ASCII));
        }
    }

    private final ProtectionDomain domain;
    private final Completions completions;
    private final QueuePair pair;
    private final MemoryRegion outgoing;
    private final MemoryRegion incoming;
    private final PreparedRequest nextReceive;
    private final int gidIndex;
    private final Card own;
    private @Nullable AddressHandle destination;
    private int peerNumber;

    private IbvPingPong(VerbsDevice device, QueuePair.Type type, int size, int gidIndex) {
        this.gidIndex = gidIndex;
        domain = device.openProtectionDomain();
        completions = new Completions(device, 2 * RECEIVES);
        pair = domain.queuePair(type, completions.queue).open();
        QueuePairAttributes init = QueuePairAttributes.to(State.INIT).port(PORT).partitionIndex(0);
        pair.modify(type == QueuePair.Type.UD ? init.queueKey(QUEUE_KEY) : init.access());
        outgoing = domain.allocate(size);
        outgoing.segment().fill(FILLER);
        incoming = domain.allocate(
                (long) size + (type == QueuePair.Type.UD ? WorkCompletion.UD_HEADER_SIZE : 0),
                MemoryAccess.LOCAL_WRITE);
        nextReceive =
                pair.receives().receive(0).buffer(incoming, 0, incoming.size()).prepare();
        for (int i = 0; i < RECEIVES; i++) {
            nextReceive.post(Completions.RECEIVE);
        }
        Gid gid = gidIndex < 0
                ? new Gid(0, 0)
                : device.gid(PORT, gidIndex).orElseThrow().gid();
        own = new Card(
                device.port(PORT).lid(),
                pair.number(),
                ThreadLocalRandom.current().nextInt(1 << 24),
                gid);
    }

    public static void main(String[] args) throws IOException {
        Arguments options = new Arguments(args, "X");
        String host = options.text("host");
        var type = QueuePair.Type.valueOf(
                Objects.requireNonNullElse(options.text("-t"), "rc").toUpperCase(Locale.ROOT));
        int iterations = options.number("-n", 1000);
        String name = Objects.requireNonNullElseGet(
                options.text("-d"), () -> Verbs.devices().getFirst().name());
        try (VerbsDevice device = options.text("-X") == null ? Verbs.open(name) : Mlx5.open(name)) {
            IbvPingPong game = new IbvPingPong(device, type, options.number("-s", 1024), options.number("-g", -1));
            game.meet(host, options.text("-b"), options.number("-p", 18515));
            PreparedRequest ball = game.prepareSend();
            for (int i = 0; i < iterations; i++) {
                if (host != null) {
                    game.send(ball);
                }
                game.receive();
                if (host == null) {
                    game.send(ball);
                }
            }
            System.out.println(iterations + " round trips");
        }
    }

    private void meet(@Nullable String host, @Nullable String bind, int port) throws IOException {
        if (host != null) {
            try (Socket socket = new Socket(InetAddress.getAllByName(host)[0], port)) {
                own.write(socket);
                connect(Card.read(socket));
                socket.getOutputStream().write("done\0".getBytes(US_ASCII));
            }
            return;
        }
        try (ServerSocket listener = new ServerSocket(port, 1, InetAddress.getAllByName(bind)[0])) {
            System.out.println("listening");
            try (Socket socket = listener.accept()) {
                connect(Card.read(socket));
                own.write(socket);
                socket.getInputStream().readAllBytes();
            }
        }
    }

    private void connect(Card peer) {
        AddressPath path = gidIndex < 0
                ? AddressPath.toLid(PORT, peer.lid())
                : AddressPath.toGid(PORT, gidIndex, peer.gid()).withLid(peer.lid());
        QueuePairAttributes receiving = QueuePairAttributes.to(State.READY_TO_RECEIVE);
        QueuePairAttributes sending =
                QueuePairAttributes.to(State.READY_TO_SEND).sendSequence(own.sequence());
        peerNumber = peer.number();
        if (pair.type() == QueuePair.Type.UD) {
            destination = domain.openAddressHandle(path);
        } else {
            receiving.path(path).mtu(1024).peerNumber(peerNumber).receiveSequence(peer.sequence());
        }
        if (pair.type() == QueuePair.Type.RC) {
            receiving.incomingReads(1).notReadyTimer(12);
            sending.outgoingReads(1).ackTimeout(14).retries(7).notReadyRetries(7);
        }
        pair.modify(receiving);
        pair.modify(sending);
    }

    /// Every send is the same, so it is checked once.
    private PreparedRequest prepareSend() {
        SendBatch batch =
                destination == null ? pair.sends().send(0) : pair.sends().send(0, destination, peerNumber, QUEUE_KEY);
        return batch.buffer(outgoing, 0, outgoing.size()).prepare();
    }

    private void send(PreparedRequest ball) throws IOException {
        ball.post(Completions.SEND);
        completions.await(Completions.SEND);
    }

    private void receive() throws IOException {
        completions.await(Completions.RECEIVE);
        MemorySegment payload = incoming.segment().asSlice(incoming.size() - outgoing.size());
        if (payload.mismatch(outgoing.segment()) != -1) {
            throw new IOException("a message is not as expected; give both sides the same size");
        }
        payload.fill((byte) 0);
        nextReceive.post(Completions.RECEIVE);
    }
}
