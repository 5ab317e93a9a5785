package dev.verbena.netty;

import dev.verbena.EndpointOptions;
import dev.verbena.core.socket.TcpSocket;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannelConfig;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/// A socket channel's options.
final class VerbenaSocketChannelConfig extends AbstractVerbenaChannelConfig implements SocketChannelConfig {
    private static final List<ChannelOption<?>> OF_SOCKET = List.of(
            ChannelOption.SO_REUSEADDR,
            ChannelOption.SO_RCVBUF,
            ChannelOption.SO_SNDBUF,
            ChannelOption.SO_KEEPALIVE,
            ChannelOption.TCP_NODELAY,
            ChannelOption.IP_TOS);

    /// The channel follows `SO_LINGER` itself, or the kernel would block the event loop for that long.
    VerbenaSocketChannelConfig(VerbenaSocketChannel channel, TcpSocket socket) {
        super(channel, socket, OF_SOCKET, Map.of(ChannelOption.ALLOW_HALF_CLOSURE, false, ChannelOption.SO_LINGER, -1));
    }

    /// Netty's timeout of 0 means none. Here it means the fabric's, so that nothing hangs.
    EndpointOptions toEndpointOptions() {
        EndpointOptions.Builder options = EndpointOptions.builder();
        if (!transports().isEmpty()) {
            options.transports(transports());
        }
        if (getConnectTimeoutMillis() > 0) {
            options.connectTimeout(Duration.ofMillis(getConnectTimeoutMillis()));
        }
        return options.build();
    }

    @Override
    public boolean isAllowHalfClosure() {
        return valueOf(ChannelOption.ALLOW_HALF_CLOSURE);
    }

    @Override
    public SocketChannelConfig setAllowHalfClosure(boolean value) {
        keep(ChannelOption.ALLOW_HALF_CLOSURE, value);
        return this;
    }

    @Override
    public int getSoLinger() {
        return valueOf(ChannelOption.SO_LINGER);
    }

    @Override
    public SocketChannelConfig setSoLinger(int value) {
        keep(ChannelOption.SO_LINGER, value);
        return this;
    }

    @Override
    public boolean isTcpNoDelay() {
        return valueOf(ChannelOption.TCP_NODELAY);
    }

    @Override
    public SocketChannelConfig setTcpNoDelay(boolean value) {
        keep(ChannelOption.TCP_NODELAY, value);
        return this;
    }

    @Override
    public boolean isKeepAlive() {
        return valueOf(ChannelOption.SO_KEEPALIVE);
    }

    @Override
    public SocketChannelConfig setKeepAlive(boolean value) {
        keep(ChannelOption.SO_KEEPALIVE, value);
        return this;
    }

    @Override
    public int getSendBufferSize() {
        return valueOf(ChannelOption.SO_SNDBUF);
    }

    @Override
    public SocketChannelConfig setSendBufferSize(int value) {
        keep(ChannelOption.SO_SNDBUF, value);
        return this;
    }

    @Override
    public int getTrafficClass() {
        return valueOf(ChannelOption.IP_TOS);
    }

    @Override
    public SocketChannelConfig setTrafficClass(int value) {
        keep(ChannelOption.IP_TOS, value);
        return this;
    }

    @Override
    public boolean isReuseAddress() {
        return valueOf(ChannelOption.SO_REUSEADDR);
    }

    @Override
    public SocketChannelConfig setReuseAddress(boolean value) {
        keep(ChannelOption.SO_REUSEADDR, value);
        return this;
    }

    @Override
    public int getReceiveBufferSize() {
        return valueOf(ChannelOption.SO_RCVBUF);
    }

    @Override
    public SocketChannelConfig setReceiveBufferSize(int value) {
        keep(ChannelOption.SO_RCVBUF, value);
        return this;
    }

    @Override
    public SocketChannelConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
        return this;
    }

    @Override
    public SocketChannelConfig setConnectTimeoutMillis(int value) {
        super.setConnectTimeoutMillis(value);
        return this;
    }

    @Override
    @Deprecated
    public SocketChannelConfig setMaxMessagesPerRead(int value) {
        super.setMaxMessagesPerRead(value);
        return this;
    }

    @Override
    public SocketChannelConfig setWriteSpinCount(int value) {
        super.setWriteSpinCount(value);
        return this;
    }

    @Override
    public SocketChannelConfig setAllocator(ByteBufAllocator value) {
        super.setAllocator(value);
        return this;
    }

    @Override
    public SocketChannelConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
        super.setRecvByteBufAllocator(value);
        return this;
    }

    @Override
    public SocketChannelConfig setAutoRead(boolean value) {
        super.setAutoRead(value);
        return this;
    }

    @Override
    public SocketChannelConfig setAutoClose(boolean value) {
        super.setAutoClose(value);
        return this;
    }

    @Override
    public SocketChannelConfig setMessageSizeEstimator(MessageSizeEstimator value) {
        super.setMessageSizeEstimator(value);
        return this;
    }

    @Override
    public SocketChannelConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
        super.setWriteBufferWaterMark(value);
        return this;
    }
}
