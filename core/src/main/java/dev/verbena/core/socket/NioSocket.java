package dev.verbena.core.socket;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import jdk.net.ExtendedSocketOptions;

/// A connection on NIO. Unlike Linux's, it makes a little garbage for each call.
final class NioSocket extends NioDescriptor<SocketChannel> implements TcpSocket {
    private final InetSocketAddress remote;

    NioSocket(SocketChannel channel, InetSocketAddress remote) {
        super(channel);
        this.remote = remote;
    }

    NioSocket prepare(Step then) throws IOException {
        configure(() -> {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
            then.run();
        });
        return this;
    }

    @Override
    public boolean finishConnect() throws IOException {
        return channel.finishConnect();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public int read(MemorySegment target, long offset, int length) throws IOException {
        return channel.read(target.asSlice(offset, length).asByteBuffer());
    }

    @Override
    public int write(MemorySegment source, long offset, int length, boolean more) throws IOException {
        return channel.write(source.asSlice(offset, length).asByteBuffer());
    }

    @Override
    public void wantWrite(boolean wanted) {
        if (key != null && key.isValid()) {
            int writing = channel.isConnectionPending() ? SelectionKey.OP_CONNECT : SelectionKey.OP_WRITE;
            key.interestOps(wanted ? SelectionKey.OP_READ | writing : SelectionKey.OP_READ);
        }
    }

    @Override
    public void keepAlive(Duration timeout) throws IOException {
        channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        if (channel.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
            KeepAlive plan = KeepAlive.within(timeout);
            channel.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, plan.idleSeconds());
            channel.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, plan.intervalSeconds());
            channel.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, plan.probes());
        }
    }

    @Override
    public Delivery delivery(Duration timeout) {
        return Delivery.SETTLED;
    }
}
