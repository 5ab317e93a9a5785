package dev.verbena.spi;

import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/// The connection that a link serves. Only [#received] runs the user's code.
public interface LinkOwner {
    /// Returns whether this side made the TCP connection.
    boolean isInitiator();

    /// Returns this end of the TCP socket, whose interface the link should prefer.
    InetSocketAddress localAddress();

    /// Returns how many links of this transport the client has already tried, while it opens another.
    int earlierAttempts();

    void proved(Link link);

    /// Hands over the next message. The memory is the link's again on return, but its credit is not:
    /// see [Link#consumed].
    ///
    /// @param buffer read-only, and in a scope that closes before the memory is freed
    void received(MemorySegment buffer, long offset, int length);

    /// Ends one piece of a transfer.
    ///
    /// @param value what an atomic found
    void pieceDone(int transferId, long value, @Nullable TransportException failure);

    void roomMayExist();

    /// Asks for a call of [Link#flush] before the worker finishes its next poll or sleeps.
    void needsFlush();

    void failed(Link link, TransportException cause);
}
