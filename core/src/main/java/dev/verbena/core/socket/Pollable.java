package dev.verbena.core.socket;

import java.io.IOException;
import java.net.InetSocketAddress;

/// A socket that is attached to at most one poller at a time.
public interface Pollable {
    /// Starts to report readability. The poller must be of the kind that made the socket.
    void attach(Poller poller, Poller.Ready ready) throws IOException;

    /// Stops reporting, so that another thread may take the socket.
    void detach();

    InetSocketAddress localAddress() throws IOException;

    /// Safe from any thread, as [#setOption] is. Both throw `ClosedChannelException` once it has closed.
    int getOption(TcpOption option) throws IOException;

    void setOption(TcpOption option, int value) throws IOException;

    /// Detaches and closes. Safe to call twice.
    void close();
}
