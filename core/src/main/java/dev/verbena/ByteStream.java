package dev.verbena;

import dev.verbena.core.stream.DefaultByteStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A stream of bytes in each direction of one endpoint, which never blocks. Belongs to the worker's thread.
///
/// It is the endpoint's handler, and the peer must use one too. Send no messages of your own on that endpoint.
///
/// ```java
/// worker.connect(address, ByteStream.create(stream -> {
///     stream.write(request);
///     if (stream.read(reply) < 0) {
///         stream.close();
///     }
/// }));
/// ```
///
/// Every buffer is the caller's again when the call returns. Bytes that are not read are kept, up to a limit, and
/// then the peer's writes find no room.
@SuppressWarnings("exports")
public sealed interface ByteStream extends EndpointHandler, AutoCloseable permits DefaultByteStream {
    /// Makes a stream for one call of [Worker#connect] or [Worker#accept].
    ///
    /// @param onReady is a handler, called when the stream has connected, has more bytes, has room again, or has
    ///     ended. It is not called again for bytes that it left. What it reads itself is copied only once.
    static ByteStream create(Consumer<? super ByteStream> onReady) {
        return new DefaultByteStream(onReady);
    }

    /// Returns the endpoint, or null until it has connected or failed to.
    @Nullable
    Endpoint endpoint();

    /// Returns how many bytes a read would give now. More may be on their way.
    int available();

    /// Returns whether a read would give bytes, or the end, or throw.
    boolean isReadable();

    /// Returns false while the stream has yet to connect, and from a write that found no room until there may be
    /// some.
    boolean isWritable();

    /// Reads what has come.
    ///
    /// @return how many bytes, which is 0 if there are none yet, or -1 once all that the peer wrote has been read
    /// @throws TransportException after the last byte if the connection broke, so that more may have been lost
    int read(MemorySegment target, long offset, int length);

    /// Reads into a buffer, and advances it.
    int read(ByteBuffer target);

    /// Sends a copy of as much as there is room for. It leaves at once.
    ///
    /// @return how many bytes. If that is not all, `onReady` follows.
    /// @throws TransportException if the output is shut down, either side has closed, or the connection broke
    int write(MemorySegment source, long offset, int length);

    /// Writes from a buffer, and advances it.
    int write(ByteBuffer source);

    /// Writes from several buffers in turn. Small ones travel together.
    long write(ByteBuffer[] sources, int offset, int length);

    /// Sets how many unread bytes are kept before the peer is held up. Its transport's window comes on top. By
    /// default that is 64 KiB, and grows to 1 MiB while the reader keeps catching up.
    void setReceiveBufferSize(int bytes);

    /// Drops what has come and all that will. Reads return -1.
    void shutdownInput();

    /// Ends the peer's input, after the bytes that were written. The peer can still write.
    void shutdownOutput();

    /// Shuts down the input and closes the endpoint, which first delivers what was written. Before the stream has
    /// connected, that happens as soon as it has. [Endpoint#abort] gives the peer a broken end instead.
    @Override
    void close();
}
