package dev.verbena.core.socket;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketOption;
import java.nio.channels.NetworkChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import org.jspecify.annotations.Nullable;

/// What NIO's listening and connected sockets have in common.
abstract class NioDescriptor<C extends SelectableChannel & NetworkChannel> implements Pollable {
    interface Step {
        void run() throws IOException;
    }

    final C channel;

    @Nullable
    SelectionKey key;

    NioDescriptor(C channel) {
        this.channel = channel;
    }

    static void closeQuietly(Closeable closeable) {
        try {
            closeable.close();
        } catch (IOException e) {
            System.getLogger(NioDescriptor.class.getName()).log(System.Logger.Level.DEBUG, "closing failed", e);
        }
    }

    /// Makes the channel non-blocking and runs a step, closing the channel if either fails.
    final void configure(Step step) throws IOException {
        try {
            channel.configureBlocking(false);
            step.run();
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    @Override
    public final void attach(Poller poller, Poller.Ready ready) throws IOException {
        int wanted = channel.validOps() & (SelectionKey.OP_READ | SelectionKey.OP_ACCEPT);
        key = channel.register(((NioPoller) poller).selector, wanted, ready);
    }

    /// The key is silenced, not cancelled: a selector refuses a channel whose cancelled key it still has.
    @Override
    public final void detach() {
        if (key != null && key.isValid()) {
            key.interestOps(0);
        }
        key = null;
    }

    @Override
    public final InetSocketAddress localAddress() throws IOException {
        return (InetSocketAddress) channel.getLocalAddress();
    }

    @Override
    public final int getOption(TcpOption option) throws IOException {
        Object value = channel.getOption(option.inJdk);
        return value instanceof Boolean on ? (on ? 1 : 0) : (Integer) value;
    }

    @Override
    @SuppressWarnings("unchecked")
    public final void setOption(TcpOption option, int value) throws IOException {
        channel.setOption(
                (SocketOption<Object>) option.inJdk, option.isFlag() ? (Object) (value != 0) : (Object) value);
    }

    @Override
    public final void close() {
        key = null;
        closeQuietly(channel);
    }
}
