package dev.verbena;

import dev.verbena.core.handshake.PendingConnectionRequest;
import java.net.InetSocketAddress;

/// A client that waits to be accepted by some worker. Thread-safe.
///
/// It is rejected if the connect timeout passes, or its listener closes, before it is answered.
public sealed interface ConnectionRequest permits PendingConnectionRequest {
    InetSocketAddress remoteAddress();

    /// Turns the client away, and tells it why. Does nothing if the request was already answered.
    void reject(String reason);
}
