package dev.verbena.ofi.transport;

import dev.verbena.TransportException;
import dev.verbena.ofi.Address;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.OfiEndpoint;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.RemoteBuffer;
import dev.verbena.spi.Device;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// One link's way to its peer: a native endpoint of its own, or its part in one that the worker's links share.
abstract sealed class LinkEndpoint permits MsgLinkEndpoint, ShmLinkEndpoint, SharedLinkEndpoint {
    /// Returns the address that the peer needs, or null if it needs none.
    abstract @Nullable Address address();

    /// Returns what the peer's packets must carry in order to find this link at that address.
    long tag() {
        return 0;
    }

    /// Reaches for the peer, calling [OfiLink#endpointOpened] and then [OfiLink#connected].
    ///
    /// @param token known only to the two ends
    abstract void start(@Nullable Address peer, long peerTag, long token);

    /// Returns null until the endpoint is open.
    abstract @Nullable OfiEndpoint endpoint();

    /// Returns the device that this side's memory is registered with.
    abstract OfiDevice device();

    /// Returns the device as the engine sees it, which says what the peer can still reach.
    Device deviceForPeer() {
        return device();
    }

    abstract boolean inject(MemorySegment source, long offset, int length);

    abstract boolean send(MemoryRegion region, long offset, long length, long token);

    abstract boolean read(
            MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long token);

    abstract boolean write(
            MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long token);

    /// Called once the peer's first message has come.
    void proved() {}

    /// Called after each send, read or write has completed, even once the link has ended.
    void completed(@Nullable OfiException failure) {}

    /// Calls [OfiLink#released], now or once the provider has let go of the link's buffers.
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
