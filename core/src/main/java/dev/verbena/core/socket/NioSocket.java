package dev.verbena.core.socket;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/// A connection on NIO. Unlike Linux's, it makes a little garbage for each call.
final class NioSocket extends NioDescriptor<SocketChannel> implements TcpSocket {
    private @Nullable InetSocketAddress remote;

    NioSocket(SocketChannel channel, @Nullable InetSocketAddress remote) {
        super(channel);
        this.remote = remote;
    }

    static NioSocket open() throws IOException {
        return new NioSocket(SocketChannel.open(), null).prepare(() -> {});
    }

    NioSocket prepare(Step then) throws IOException {
        configure(() -> {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
            then.run();
        });
        return this;
    }

    @Override
    public void bind(InetSocketAddress address) throws IOException {
        channel.bind(address);
    }

    @Override
    public void connect(InetSocketAddress address) throws IOException {
        remote = address;
        channel.connect(address);
    }

    @Override
    public boolean finishConnect() throws IOException {
        return channel.finishConnect();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return Objects.requireNonNull(remote);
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
    public long write(MemorySegment[] parts) throws IOException {
        return channel.write(Stream.of(parts).map(MemorySegment::asByteBuffer).toArray(ByteBuffer[]::new));
    }

    @Override
    public void shutdownOutput() throws IOException {
        channel.shutdownOutput();
    }

    @Override
    public void resetOnClose() throws IOException {
        channel.setOption(StandardSocketOptions.SO_LINGER, 0);
    }

    @Override
    public void wantRead(boolean wanted) {
        want(SelectionKey.OP_READ, wanted ? SelectionKey.OP_READ : 0);
    }

    @Override
    public void wantWrite(boolean wanted) {
        int writing = channel.isConnectionPending() ? SelectionKey.OP_CONNECT : SelectionKey.OP_WRITE;
        want(SelectionKey.OP_CONNECT | SelectionKey.OP_WRITE, wanted ? writing : 0);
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

    private void want(int mask, int events) {
        if (key != null && key.isValid()) {
            key.interestOps((key.interestOps() & ~mask) | events);
        }
    }
}
