package dev.verbena.bench.peers;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Server;
import dev.verbena.bench.harness.Mode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/// The blocking API. Small messages are arrays, and large ones go from a region into a region.
final class BlockingPeer extends MessagePeer {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final int IDLE = Integer.getInteger("idle", 0);

    private final Mode mode;
    private final boolean client;
    private final byte[] small;
    private final Region memory;
    private final Connection connection;
    private final RemoteRegion remote;

    BlockingPeer(boolean client, String transport, Mode mode, int size) throws IOException, InterruptedException {
        super(client, mode);
        this.mode = mode;
        this.client = client;
        Fabric fabric = Fabric.builder()
                .transports(transport)
                .maxMessageSize(Math.max(size, 1 << 20))
                .open();
        small = new byte[Math.min(size, CACHE_LINE)];
        memory = fabric.allocate(size);
        memory.segment().fill((byte) 1);
        List<Connection> all = new ArrayList<>();
        if (client) {
            InetSocketAddress address = NettyTransport.loopback(Integer.parseInt(IN.readLine()));
            tell("");
            while (all.size() <= IDLE) {
                all.add(fabric.connect(address));
            }
        } else {
            Server server = fabric.listen(NettyTransport.loopback(0));
            tell(server.address().getPort());
            IN.readLine();
            while (all.size() <= IDLE) {
                all.add(server.accept());
            }
        }
        // Each idle connection has a call waiting on it, as a server's would.
        all.stream().skip(1).forEach(idle -> {
            var _ = idle.receiveAsync(Duration.ofHours(1));
        });
        connection = all.getFirst();
        connection.send(memory.share(Access.READ_WRITE).key(), TIMEOUT);
        remote = connection.remote(requireNonNull(connection.receive(TIMEOUT)));
    }

    @Override
    void send() throws InterruptedException {
        if (mode == Mode.STREAM && client) {
            connection.send(memory, 0, (int) memory.size(), TIMEOUT);
        } else {
            connection.send(small, TIMEOUT);
        }
    }

    @Override
    void send(long count) throws IOException, InterruptedException {
        if (mode == Mode.SLEEP) {
            Thread.sleep(Duration.ofNanos(count));
            send();
        } else if (mode == Mode.WRITE) {
            for (long i = 0; i < count; i++) {
                connection.write(memory, 0, remote, 0, memory.size(), TIMEOUT);
            }
            send();
        } else {
            super.send(count);
        }
    }

    @Override
    void receive(long count) throws InterruptedException {
        if (mode != Mode.STREAM || client) {
            sink += requireNonNull(connection.receive(TIMEOUT))[0];
            return;
        }
        for (long i = 0; i < count; i++) {
            sink += connection.receive(memory, 0, (int) memory.size(), TIMEOUT);
        }
    }
}
