package dev.verbena.ofi.transport;

import dev.verbena.TransportException;
import dev.verbena.ofi.Address;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.OfiEndpoint;
import dev.verbena.ofi.RemoteBuffer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// One link's native endpoint, connected or not, aimed at its one peer.
abstract sealed class LinkEndpoint permits MsgLinkEndpoint, RdmLinkEndpoint {
    /// Returns the address that the peer needs, or null if it needs none.
    abstract @Nullable Address address();

    /// Reaches for the peer, calling [OfiLink#endpointOpened] and then [OfiLink#connected].
    ///
    /// @param token known only to the two ends
    abstract void start(@Nullable Address peer, long token);

    /// Returns null until the endpoint is open.
    abstract @Nullable OfiEndpoint endpoint();

    abstract boolean inject(MemorySegment source, long offset, int length);

    abstract boolean send(MemoryRegion region, long offset, long length, long token);

    abstract boolean read(
            MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long token);

    abstract boolean write(
            MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long token);

    /// Called once the peer's first message has come.
    void proved() {}

    abstract void close();

    static Address require(@Nullable Address peer) {
        if (peer == null) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    "the two sides' providers use different kinds of endpoint; use the same libfabric on both");
        }
        return peer;
    }
}
