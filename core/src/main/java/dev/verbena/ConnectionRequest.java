package dev.verbena;

import dev.verbena.core.engine.Visitor;
import java.net.InetSocketAddress;

/// A client that waits to be accepted by some worker. Thread-safe.
///
/// It is rejected if the connect timeout passes, or its listener closes, before it is answered.
public sealed interface ConnectionRequest permits Visitor {
    InetSocketAddress remoteAddress();

    /// Turns the client away, and tells it why. Does nothing if the request was already answered.
    void reject(String reason);
}
