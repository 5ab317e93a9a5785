package dev.verbena;

import dev.verbena.core.blocking.DefaultConnection;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.channels.ByteChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/// A connection whose calls wait. Thread-safe, and made for virtual threads too. Its fabric does the polling.
///
/// ```java
/// try (Connection server = fabric.connect(address)) {
///     byte[] reply = server.call(request, Duration.ofSeconds(5));
/// }
/// ```
///
/// **Failures** are [TransportException]s: `TIMED_OUT` for a call's own timeout, `CANCELLED` once this side has
/// closed, and `PEER_LOST` once the peer has. Misuse throws as on an [Endpoint]. Each call has a form that returns
/// a future instead, which completes on a virtual thread, and fails with the same exceptions.
///
/// **Buffers.** An array or a range is the connection's until the call ends or its future completes, and never
/// after. A call that ends by its timeout, an interrupt or `cancel` has therefore sent and taken nothing, and
/// leaves the connection open. The exception is a transfer that has begun to use a region, which nothing else can
/// stop: it gets 100 ms more, and then the connection is aborted. A call that succeeds meanwhile returns as usual.
///
/// **The peer** may be an [Endpoint] with a handler. Its messages must not begin with the bytes `F9 56 52 42 4E 41
/// 52 C1`, which mark requests and replies.
@SuppressWarnings("exports")
public sealed interface Connection extends AutoCloseable permits DefaultConnection {
    InetSocketAddress remoteAddress();

    InetSocketAddress localAddress();

    /// Returns false once either side has begun to close, or the connection has failed. Messages may still wait.
    boolean isOpen();

    /// As [Endpoint#lanes].
    List<Lane> lanes();

    /// As [Endpoint#passedOver].
    Map<String, String> passedOver();

    Counters counters();

    /// Returns the size of the largest message that the peer takes.
    int maxMessageSize();

    boolean hasAtomics();

    /// As [Endpoint#remote].
    RemoteRegion remote(byte[] key);

    /// As [#receive(Duration)], with no timeout.
    byte @Nullable [] receive() throws InterruptedException;

    /// Sends a copy of a message. It waits while the peer is behind, and returns once the message is on its way.
    void send(byte[] message, Duration timeout) throws InterruptedException;

    CompletableFuture<@Nullable Void> sendAsync(byte[] message, Duration timeout);

    /// Sends part of a region as one message, with no copy if it is large. It then waits until the peer has taken
    /// it.
    void send(Region source, long offset, int length, Duration timeout) throws InterruptedException;

    CompletableFuture<@Nullable Void> sendAsync(Region source, long offset, int length, Duration timeout);

    /// Returns the next message, or null once the peer has closed and all of its messages have been received.
    byte @Nullable [] receive(Duration timeout) throws InterruptedException;

    CompletableFuture<byte @Nullable []> receiveAsync(Duration timeout);

    /// Receives the next message into a region, with no copy if it is large.
    ///
    /// @return its length, or -1 once the peer has closed and all of its messages have been received
    /// @throws IllegalArgumentException if it does not fit. It then stays the next message.
    int receive(Region target, long offset, int capacity, Duration timeout) throws InterruptedException;

    CompletableFuture<Integer> receiveAsync(Region target, long offset, int capacity, Duration timeout);

    /// Sends a request to the peer's [Server#serve], and returns the reply. Any number may be in flight, and they
    /// are answered in any order. Each may be 16 bytes less than the receiver's limit for messages.
    ///
    /// @throws TransportException of kind `HANDLER` if the server's handler threw. After any other kind, the
    ///     request may or may not have been carried out.
    byte[] call(byte[] request, Duration timeout) throws InterruptedException;

    CompletableFuture<byte[]> callAsync(byte[] request, Duration timeout);

    /// Copies from the peer's memory into a local region.
    void read(Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, Duration timeout)
            throws InterruptedException;

    CompletableFuture<@Nullable Void> readAsync(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, Duration timeout);

    /// Copies from a local region into the peer's memory, where the bytes are visible on return.
    void write(Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, Duration timeout)
            throws InterruptedException;

    CompletableFuture<@Nullable Void> writeAsync(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, Duration timeout);

    /// As [Endpoint#fetchAndAdd], and returns the old word. One that timed out may still be carried out.
    long fetchAndAdd(RemoteRegion remote, long offset, long delta, Duration timeout) throws InterruptedException;

    CompletableFuture<Long> fetchAndAddAsync(RemoteRegion remote, long offset, long delta, Duration timeout);

    /// As [Endpoint#compareAndSwap], and returns the old word. One that timed out may still be carried out.
    long compareAndSwap(RemoteRegion remote, long offset, long expected, long replacement, Duration timeout)
            throws InterruptedException;

    CompletableFuture<Long> compareAndSwapAsync(
            RemoteRegion remote, long offset, long expected, long replacement, Duration timeout);

    /// Returns the connection as a stream of bytes, whose peer is such a channel, a [ByteStream] or Verbena's Netty
    /// transport. Closing it closes the connection.
    ///
    /// A read or a write that times out throws `SocketTimeoutException`, and one that is interrupted
    /// `InterruptedIOException`. The buffer's position then shows how far it came, and the stream can go on.
    ///
    /// @param timeout for each read and each write
    /// @throws IllegalStateException if the connection has been used for messages or requests. It carries either
    ///     those or a stream.
    ByteChannel channel(Duration timeout);

    /// Returns the reading half of [#channel].
    InputStream inputStream(Duration timeout);

    /// Returns the writing half of [#channel]. It has no buffer.
    OutputStream outputStream(Duration timeout);

    /// Ends the peer's input stream, after the bytes that were written. The peer can still write.
    void shutdownOutput() throws IOException;

    /// Ends the calls that wait, and then waits up to the close timeout until what was sent has arrived. Safe to
    /// call twice.
    ///
    /// @throws TransportException if messages or bytes that this side sent may be lost, and no call has said so
    @Override
    void close();

    /// Ends the connection without waiting. What has not arrived is lost, and the peer sees a failure.
    void abort();
}
