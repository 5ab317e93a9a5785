package dev.verbena.core.socket;

import dev.verbena.ffi.NativeAccess;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/// The poller for systems, or JVMs, where Verbena cannot make native calls.
final class NioPoller implements Poller {
    final Selector selector;

    NioPoller() throws IOException {
        selector = Selector.open();
    }

    @Override
    public TcpSocket connect(InetSocketAddress address, @Nullable InetSocketAddress from) throws IOException {
        NioSocket socket = new NioSocket(SocketChannel.open(), null);
        return socket.prepare(() -> {
            if (from != null) {
                socket.bind(from);
            }
            socket.connect(address);
        });
    }

    @Override
    public TcpListener listen(InetSocketAddress address) throws IOException {
        NioListener listener = NioListener.open();
        listener.configure(() -> listener.listen(address, TcpListener.BACKLOG));
        return listener;
    }

    @Override
    public void poll(int timeoutMillis) throws IOException {
        if (timeoutMillis == 0) {
            selector.selectNow(NioPoller::dispatch);
        } else {
            selector.select(NioPoller::dispatch, timeoutMillis);
        }
    }

    @Override
    public void wake() {
        selector.wakeup();
    }

    @Override
    public void watch(int descriptor) {
        throw noDescriptors();
    }

    @Override
    public int descriptor() {
        throw noDescriptors();
    }

    @Override
    public void setAlarm(long nanos) {
        throw noDescriptors();
    }

    @Override
    public void close() {
        NioDescriptor.closeQuietly(selector);
    }

    private static void dispatch(SelectionKey key) {
        if (key.isValid()) {
            ((Ready) key.attachment()).onReady(key.isWritable() || key.isConnectable());
        }
    }

    private static UnsupportedOperationException noDescriptors() {
        return new UnsupportedOperationException("this worker has no descriptor, because " + NativeAccess.obstacle());
    }
}
