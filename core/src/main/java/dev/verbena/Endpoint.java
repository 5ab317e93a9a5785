package dev.verbena;

import dev.verbena.core.endpoint.DefaultEndpoint;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// A connection to one peer. Belongs to its worker's thread, except for [#close], [#abort] and [#counters].
///
/// **No room.** `send` and each operation return false if they accepted nothing: the queue is full,
/// or the endpoint is not yet connected or is about to end. [EndpointHandler#onWritable] or
/// [EndpointHandler#onClosed] follows. After `close`, `abort` or `onClosed` they throw
/// [TransportException].
///
/// **Misuse** throws at once, and accepts nothing: `IndexOutOfBoundsException` for a range outside its segment or
/// region, `IllegalStateException` for a closed region, and `IllegalArgumentException` for a message over the
/// limit, a write to a read-only share, or a region of another fabric or endpoint. What only the peer can know,
/// such as that it has closed the share, comes as a failed completion.
///
/// **Completion.** An accepted operation reaches [EndpointHandler#onCompletion] exactly once, with its
/// token. Its range of the local region is on loan until then.
///
/// **Order.** Messages arrive in order. A completed write is visible at the peer, so a message sent
/// after the completion is seen after the bytes. Nothing else is ordered, except by [#flush].
@SuppressWarnings("exports")
public sealed interface Endpoint extends AutoCloseable permits DefaultEndpoint {
    Worker worker();

    InetSocketAddress remoteAddress();

    /// Returns this end of the TCP socket.
    ///
    /// @throws IllegalStateException if the endpoint has not connected
    InetSocketAddress localAddress();

    /// Returns whether the endpoint has connected and has not begun to close.
    boolean isConnected();

    /// Returns the lanes, at least one for each role, or none before the endpoint has connected.
    List<Lane> lanes();

    /// Returns the preferred lane for a role.
    ///
    /// @throws IllegalStateException if the endpoint has not connected
    Lane lane(Lane.Role role);

    /// Returns why each of the connecting side's other transports is not in use, by name.
    Map<String, String> passedOver();

    /// Returns what the endpoint has done so far. Safe from any thread, where it may lag, and after closing.
    Counters counters();

    /// Returns the size of the largest message that the peer takes, which is its [Fabric.Builder#maxMessageSize].
    /// Until the endpoint has connected, it is the default.
    int maxMessageSize();

    /// Returns whether [#fetchAndAdd] and [#compareAndSwap] work.
    ///
    /// @throws IllegalStateException if the endpoint has not connected
    boolean hasAtomics();

    /// Returns whether reads, writes and atomics wait for the peer to poll. Portable programs assume so.
    ///
    /// @throws IllegalStateException if the endpoint has not connected
    boolean needsPeerProgress();

    /// Sends a copy of a segment, which may be on the heap. It may wait for the next poll, or [#push], to leave.
    boolean send(MemorySegment message);

    /// Sends a copy of an array. A message may be empty.
    boolean send(byte[] message);

    /// Sends a copy of part of a segment.
    boolean send(MemorySegment source, long offset, int length);

    /// Sends a copy of a header and a payload as one message.
    boolean send(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength);

    /// Sends part of a region as one message. This is an operation, with a completion, and a large message is read
    /// straight from the region. It completes only once the peer has taken it, which a paused peer does not.
    boolean send(Region source, long offset, int length, long token);

    /// Has the message that [EndpointHandler#onLargeMessage] announced stored in a region, with no copy in between.
    /// The range is on loan until that message's `onMessage`, or `onClosed`.
    ///
    /// @throws IllegalStateException unless it is called in `onLargeMessage`, or in a pause that began there
    void receiveInto(Region target, long offset);

    /// Claims room for a message of up to a capacity, to be written in place. The default limit applies.
    ///
    /// @return null where `send` would return false
    @Nullable
    Claim claim(int capacity);

    /// Sends at once what is held for the next poll. A lone message is never held, but those that follow it are, so
    /// that a burst travels together.
    void push();

    /// Opens the peer's shared range for operations on this endpoint.
    ///
    /// @param key from [Share#key] in the peer's fabric. The array is not kept.
    /// @throws TransportException if the key is damaged or is another fabric's
    /// @throws IllegalStateException if the endpoint has not connected
    RemoteRegion remote(byte[] key);

    /// Copies from the peer's memory into a local region.
    boolean read(Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, long token);

    /// Copies from a local region into the peer's memory.
    boolean write(Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, long token);

    /// Adds to an aligned 8-byte word, kept in the peer's byte order. [Completion#value] is the old word.
    ///
    /// It is atomic only against atomics that come through the same transport and device.
    ///
    /// @throws UnsupportedOperationException unless [#hasAtomics]
    boolean fetchAndAdd(RemoteRegion remote, long offset, long delta, long token);

    /// Replaces an aligned 8-byte word if it has the expected value. Otherwise like [#fetchAndAdd].
    boolean compareAndSwap(RemoteRegion remote, long offset, long expected, long replacement, long token);

    /// Completes after every read, write and atomic that this endpoint accepted earlier.
    boolean flush(long token);

    /// Keeps the reads, writes and atomics that are accepted later from starting until a condition holds, such as
    /// `CudaEvent::isDone`. This is an operation: it completes once the condition has held, and after all earlier
    /// ones.
    ///
    /// The worker asks at each poll, and meanwhile sleeps for a few milliseconds at most. If the condition throws,
    /// the endpoint fails and the operations behind it never start. Messages are sent as usual, but a large one
    /// from the peer is read behind it.
    boolean holdUntil(BooleanSupplier condition, long token);

    /// Returns how reads and writes between two regions go.
    Route route(Region local, RemoteRegion remote);

    /// Stops delivering this endpoint's messages. The peer runs out of room; all else goes on.
    void pause();

    /// Delivers messages again, from the next poll.
    void resume();

    /// Begins to close, and returns at once. Accepted messages and operations of both sides finish
    /// first, even if this endpoint is paused, and then [EndpointHandler#onClosed] is called.
    ///
    /// Safe from any thread, twice, and inside a handler.
    @Override
    void close();

    /// Ends the connection at the next poll, cancelling what is pending. As safe as [#close].
    void abort();
}
