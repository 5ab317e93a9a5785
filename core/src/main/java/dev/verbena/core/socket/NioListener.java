package dev.verbena.core.socket;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/// A listening socket on NIO.
final class NioListener extends NioDescriptor<ServerSocketChannel> implements TcpListener {
    private NioListener(ServerSocketChannel channel) {
        super(channel);
    }

    static NioListener open() throws IOException {
        NioListener listener = new NioListener(ServerSocketChannel.open());
        listener.configure(() -> {});
        return listener;
    }

    @Override
    public void listen(InetSocketAddress address, int backlog) throws IOException {
        channel.bind(address, backlog);
    }

    @Override
    public @Nullable TcpSocket accept() throws IOException {
        SocketChannel accepted = channel.accept();
        if (accepted == null) {
            return null;
        }
        try {
            return new NioSocket(accepted, (InetSocketAddress) accepted.socket().getRemoteSocketAddress())
                    .prepare(() -> {});
        } catch (RuntimeException | Error thrown) {
            closeQuietly(accepted);
            throw thrown;
        }
    }
}
