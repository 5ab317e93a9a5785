package dev.verbena.core;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;

/// Carries one connection's bytes, and lets a test see or change each piece. It never blocks.
public final class Relay implements AutoCloseable {
    public final InetSocketAddress address;

    private final ServerSocketChannel listener = ServerSocketChannel.open().bind(Loopback.ANY_PORT);
    private final InetSocketAddress target;
    private final UnaryOperator<byte[]> filter;
    private final ByteBuffer buffer = ByteBuffer.allocate(16 << 10);
    private SocketChannel client;
    private SocketChannel server;

    public Relay(InetSocketAddress target, UnaryOperator<byte[]> filter) throws IOException {
        this.target = target;
        this.filter = filter;
        listener.configureBlocking(false);
        address = (InetSocketAddress) listener.getLocalAddress();
    }

    public void step() {
        try {
            if (client == null && listener.isOpen() && (client = listener.accept()) != null) {
                server = SocketChannel.open(target);
                for (SocketChannel end : List.of(client, server)) {
                    end.configureBlocking(false);
                    end.socket().setTcpNoDelay(true);
                }
            }
            if (client != null && client.isOpen() && !(pass(client, server) && pass(server, client))) {
                close();
            }
        } catch (IOException reset) {
            close();
        }
    }

    private boolean pass(SocketChannel from, SocketChannel to) throws IOException {
        int count = from.read(buffer.clear());
        if (count > 0) {
            to.write(ByteBuffer.wrap(filter.apply(Arrays.copyOf(buffer.array(), count))));
        }
        return count >= 0;
    }

    @Override
    public void close() {
        try (SocketChannel _ = client;
                SocketChannel _ = server) {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
