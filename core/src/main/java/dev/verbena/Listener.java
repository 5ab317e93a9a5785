package dev.verbena;

import dev.verbena.core.handshake.DefaultListener;
import java.net.InetSocketAddress;

/// A listening TCP socket, which turns clients into [ConnectionRequest]s. Thread-safe.
public sealed interface Listener extends AutoCloseable permits DefaultListener {
    /// Returns the bound address, with the real port.
    InetSocketAddress address();

    /// Stops listening: at once on the worker's thread, otherwise at its next poll. Endpoints stay open.
    @Override
    void close();
}
