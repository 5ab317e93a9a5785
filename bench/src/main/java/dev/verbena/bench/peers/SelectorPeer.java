package dev.verbena.bench.peers;

import dev.verbena.bench.harness.Mode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/// An ordinary NIO program, which sleeps in a selector. It knows nothing of the agent that may be beneath it.
final class SelectorPeer extends MessagePeer {
    /// How many more connections it keeps, and how many echoes each carries before it falls silent.
    private static final int IDLE = Integer.getInteger("idle", 0);

    private static final int ECHOES = Integer.getInteger("echoes", 1);

    /// The connections that take their echoes together.
    private static final int GROUP = 200;

    private final boolean client;
    private final boolean reconnects;
    private final Selector selector = Selector.open();
    private final ServerSocketChannel listener = ServerSocketChannel.open();
    private final InetSocketAddress address;
    private final ByteBuffer out;
    private final ByteBuffer in;
    private SelectionKey key;

    /// @param reconnects whether each echo takes a connection of its own
    SelectorPeer(boolean client, boolean reconnects, Mode mode, int size) throws IOException {
        super(client, mode);
        this.client = client;
        this.reconnects = reconnects;
        out = ByteBuffer.allocateDirect(size);
        in = ByteBuffer.allocateDirect(Math.max(size, 256 << 10));
        if (client) {
            address = NettyTransport.loopback(Integer.parseInt(IN.readLine()));
            tell("");
        } else {
            address = (InetSocketAddress)
                    listener.bind(NettyTransport.loopback(0), GROUP).getLocalAddress();
            tell(address.getPort());
            IN.readLine();
        }
        key = open();
        SelectionKey measured = key;
        for (int left = IDLE; left > 0; left -= GROUP) {
            openIdle(Math.min(left, GROUP));
        }
        key = measured;
    }

    @Override
    void send() throws IOException {
        if (reconnects && client) {
            reconnect();
        }
        for (out.clear(); channel().write(out) >= 0 && out.hasRemaining(); ) {
            await(SelectionKey.OP_WRITE);
        }
    }

    /// Like most servers, it selects before it reads, and reads on while its buffer fills.
    @Override
    void receive(long count) throws IOException {
        if (reconnects && !client) {
            reconnect();
        }
        in.clear();
        for (long left = count * out.capacity(); left > 0; left -= in.position()) {
            if (in.hasRemaining()) {
                await(SelectionKey.OP_READ);
            }
            if (channel().read(in.clear()) < 0) {
                throw new IOException("the other end has gone");
            }
        }
    }

    private void openIdle(int count) throws IOException {
        List<SelectionKey> group = new ArrayList<>();
        while (group.size() < count) {
            group.add(open().interestOps(0));
        }
        for (int i = 0; i < ECHOES; i++) {
            for (SelectionKey each : group) {
                key = each;
                run(1);
                each.interestOps(0);
            }
        }
        group.forEach(each -> each.interestOps(SelectionKey.OP_READ));
    }

    private void reconnect() throws IOException {
        channel().close();
        key = open();
    }

    private SelectionKey open() throws IOException {
        return (client ? SocketChannel.open(address) : listener.accept())
                .setOption(StandardSocketOptions.TCP_NODELAY, true)
                .configureBlocking(false)
                .register(selector, SelectionKey.OP_READ);
    }

    private void await(int operation) throws IOException {
        key.interestOps(operation);
        selector.select(_ -> {});
    }

    private SocketChannel channel() {
        return (SocketChannel) key.channel();
    }
}
