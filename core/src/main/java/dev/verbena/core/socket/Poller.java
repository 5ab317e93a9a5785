package dev.verbena.core.socket;

import dev.verbena.ffi.NativeAccess;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/// Waits for one worker's sockets. Belongs to the worker's thread, except for [#wake].
public sealed interface Poller permits EpollPoller, NioPoller {
    /// Told that a socket or descriptor may be ready. It must cope with a false alarm.
    interface Ready {
        void onReady(boolean writable);
    }

    static Poller open() throws IOException {
        return NativeAccess.obstacle() == null ? new EpollPoller() : new NioPoller();
    }

    /// Begins to connect. The socket is finished with [TcpSocket#finishConnect] once it is writable.
    TcpSocket connect(InetSocketAddress address, @Nullable InetSocketAddress from) throws IOException;

    TcpListener listen(InetSocketAddress address) throws IOException;

    /// Makes a native descriptor wake this poller while it is readable.
    void watch(int descriptor) throws IOException;

    /// Tells those that are ready, after waiting up to the timeout for the first.
    void poll(int timeoutMillis) throws IOException;

    /// Ends the current or the next wait. Safe from any thread, even after [#close].
    void wake();

    /// Returns a descriptor that is readable whenever [#poll] would not wait.
    int descriptor();

    /// Makes the [#descriptor] readable after a time, replacing any earlier alarm.
    void setAlarm(long nanos);

    void close();
}
