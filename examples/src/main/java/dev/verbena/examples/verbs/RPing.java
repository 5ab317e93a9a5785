package dev.verbena.examples.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import dev.verbena.verbs.CmChannel;
import dev.verbena.verbs.CmEvent;
import dev.verbena.verbs.CmId;
import dev.verbena.verbs.ConnectionParameters;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.RemoteBuffer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/// A peer for rdma-core's `rping -V`, on the connection manager.
///
/// It takes that program's options: `-s` or `-c`, `-a` address, `-p` port, `-C` count, `-S` size, and `-q`
/// to own the queue pair. The server reads each ping from the client's memory, and writes it back.
public final class RPing {
    private static final Duration PATIENCE = Completions.PATIENCE;

    /// A message advertises a buffer: its address, key and size, big-endian.
    private static final int MESSAGE_SIZE = 16;

    private final Completions completions;
    private final QueuePair pair;
    private final MemoryRegion inbox;
    private final MemoryRegion ping;
    private final MemoryRegion pong;

    private RPing(CmId id, boolean ownPair, int size) {
        ProtectionDomain domain = id.device().openProtectionDomain();
        completions = new Completions(id.device(), 16);
        QueuePair.Builder options =
                domain.queuePair(QueuePair.Type.RC, completions.queue).inlineSize(MESSAGE_SIZE);
        pair = ownPair ? options.open() : id.openQueuePair(options);
        if (ownPair) {
            pair.modify(id.attributesFor(State.INIT));
        }
        inbox = domain.allocate(MESSAGE_SIZE, MemoryAccess.LOCAL_WRITE);
        ping = domain.allocate(size, MemoryAccess.LOCAL_WRITE, MemoryAccess.REMOTE_READ);
        pong = domain.allocate(size, MemoryAccess.REMOTE_WRITE);
        postReceive();
    }

    public static void main(String[] args) throws IOException {
        Arguments options = new Arguments(args, "scqV");
        boolean client = options.text("-c") != null;
        boolean ownPair = options.text("-q") != null;
        String host = requireNonNull(options.text("-a"), "give -a and the address of an RDMA interface");
        InetSocketAddress address = new InetSocketAddress(host, options.number("-p", 7174));
        int count = options.number("-C", 10);
        try (CmChannel events = CmChannel.open()) {
            CmId id = client ? resolve(events, address) : listen(events, address);
            RPing game = new RPing(id, ownPair, options.number("-S", 64));
            game.connect(events, id, client, ownPair);
            for (int round = 0; round < count; round++) {
                if (client) {
                    game.ping(round);
                } else {
                    game.echo();
                }
            }
            if (client) {
                id.disconnect();
            }
            events.expect(CmEvent.Type.DISCONNECTED, PATIENCE);
            System.out.println(count + " pings");
        }
    }

    private static CmId resolve(CmChannel events, InetSocketAddress server) {
        CmId id = events.openId(QueuePair.Type.RC);
        id.resolveAddress(server, PATIENCE);
        events.expect(CmEvent.Type.ADDRESS_RESOLVED, PATIENCE);
        id.resolveRoute(PATIENCE);
        events.expect(CmEvent.Type.ROUTE_RESOLVED, PATIENCE);
        return id;
    }

    private static CmId listen(CmChannel events, InetSocketAddress address) {
        CmId listener = events.openId(QueuePair.Type.RC);
        listener.bind(address);
        listener.listen(1);
        System.out.println("listening");
        return events.expect(CmEvent.Type.CONNECT_REQUEST, PATIENCE).id();
    }

    private void connect(CmChannel events, CmId id, boolean client, boolean ownPair) {
        ConnectionParameters parameters =
                ownPair ? new ConnectionParameters().ownQueuePair(pair) : new ConnectionParameters();
        if (client) {
            id.connect(parameters);
            events.expect(ownPair ? CmEvent.Type.CONNECT_RESPONSE : CmEvent.Type.ESTABLISHED, PATIENCE);
        }
        if (ownPair) {
            Stream.of(State.INIT, State.READY_TO_RECEIVE, State.READY_TO_SEND)
                    .map(id::attributesFor)
                    .forEach(pair::modify);
        }
        if (!client) {
            id.accept(parameters);
            events.expect(CmEvent.Type.ESTABLISHED, PATIENCE);
        } else if (ownPair) {
            id.establish();
        }
    }

    private void ping(int round) throws IOException {
        ping.segment().fill((byte) ('A' + round % 26)).set(JAVA_BYTE, ping.size() - 1, (byte) 0);
        for (MemoryRegion region : List.of(ping, pong)) {
            send(region.remote());
            receive();
        }
        if (pong.segment().mismatch(ping.segment()) != -1) {
            throw new IOException("ping " + round + " came back changed");
        }
    }

    private void echo() throws IOException {
        RemoteBuffer source = receive();
        pair.sends()
                .read(Completions.SEND, source, 0)
                .buffer(ping, 0, source.size())
                .post();
        completions.await(Completions.SEND);
        send(source);
        pair.sends()
                .write(Completions.SEND, receive(), 0)
                .buffer(ping, 0, source.size())
                .post();
        completions.await(Completions.SEND);
        send(source);
    }

    private void send(RemoteBuffer buffer) throws IOException {
        ByteBuffer message = ByteBuffer.allocate(MESSAGE_SIZE)
                .putLong(buffer.address())
                .putInt(buffer.key())
                .putInt((int) buffer.size());
        pair.sends()
                .send(Completions.SEND)
                .inline(MemorySegment.ofArray(message.array()), 0, MESSAGE_SIZE)
                .post();
        completions.await(Completions.SEND);
    }

    private RemoteBuffer receive() throws IOException {
        completions.await(Completions.RECEIVE);
        ByteBuffer message = ByteBuffer.wrap(inbox.segment().toArray(JAVA_BYTE));
        postReceive();
        return new RemoteBuffer(message.getLong(), message.getInt(), message.getInt());
    }

    private void postReceive() {
        pair.receives()
                .receive(Completions.RECEIVE)
                .buffer(inbox, 0, MESSAGE_SIZE)
                .post();
    }
}
