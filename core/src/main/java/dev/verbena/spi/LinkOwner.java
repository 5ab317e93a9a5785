package dev.verbena.spi;

import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// The connection that a link serves. Only [#received] runs the user's code.
public interface LinkOwner {
    /// Returns whether this side made the TCP connection.
    boolean isInitiator();

    /// Returns the newest version of the socket's protocol that the peer speaks.
    int peerVersion();

    /// Returns this end of the TCP socket, whose interface the link should prefer.
    InetSocketAddress localAddress();

    void proved(Link link);

    /// Takes a run of messages. It stops at the first record that has another header, is not whole, or is beyond the
    /// credit. The memory is the link's again on return, and the window says what credit is owed.
    ///
    /// @param buffer read-only, and in a scope that closes before the memory is freed
    /// @param from the address of the first record
    /// @param header the first record's, less its length
    /// @return the address at which it stopped
    long received(ReceiveWindow window, MemorySegment buffer, long from, long to, long header);

    /// Returns false once all of the peer's messages have come. It then needs no credit, and may be gone.
    boolean expectsMessages();

    /// Ends one piece of a transfer.
    ///
    /// @param value what an atomic found
    void pieceDone(int transferId, long value, @Nullable TransportException failure);

    void roomMayExist();

    /// Asks for a call of [Link#flush] before the worker finishes its next poll or sleeps.
    void needsFlush();

    /// Ends the link for a cause that it knows. The connection ends too, unless the kind is `DEVICE` and other
    /// rails can take over.
    void failed(Link link, Throwable cause);

    /// As [#failed], but soon. The link has seen only a symptom, and the socket usually brings the cause.
    void disconnected(Link link, Supplier<TransportException> symptom);
}
