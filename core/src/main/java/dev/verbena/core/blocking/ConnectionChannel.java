package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;

/// A connection's byte stream, with the exceptions that users of channels expect. Thread-safe.
final class ConnectionChannel implements ByteChannel {
    private static final Thread ANOTHER_THREAD = Thread.ofVirtual().unstarted(() -> {});
    private static final int LARGEST_COPY = 256 << 10;

    private final DefaultConnection connection;
    private final Duration timeout;

    ConnectionChannel(DefaultConnection connection, Duration timeout) {
        this.connection = connection;
        this.timeout = requireNonNull(timeout, "timeout");
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        if (isShareable(target)) {
            return await(StreamCalls.read(connection.events, target));
        }
        ByteBuffer copy = ByteBuffer.allocate(Math.min(target.remaining(), LARGEST_COPY));
        int count = read(copy);
        target.put(copy.flip());
        return count;
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        if (isShareable(source)) {
            return await(StreamCalls.write(connection.events, source));
        }
        ByteBuffer copy =
                ByteBuffer.allocate(source.remaining()).put(source.duplicate()).flip();
        try {
            return write(copy);
        } finally {
            source.position(source.position() + copy.position());
        }
    }

    void shutdownOutput() throws IOException {
        var _ = await(StreamCalls.shutdownOutput(connection.events));
    }

    @Override
    public boolean isOpen() {
        return !connection.isClosedHere();
    }

    @Override
    public void close() throws IOException {
        try {
            connection.close();
        } catch (TransportException lost) {
            throw new IOException(lost.getMessage(), lost);
        }
    }

    /// The loop's thread may be the one to fill or empty a buffer, which it could not with a confined arena's.
    private static boolean isShareable(ByteBuffer buffer) {
        return !buffer.isDirect() || MemorySegment.ofBuffer(buffer).isAccessibleBy(ANOTHER_THREAD);
    }

    private int await(Call<Integer> call) throws IOException {
        try {
            return call.await(timeout);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the thread was interrupted");
        } catch (TransportException e) {
            IOException failure = connection.isClosedHere()
                    ? new ClosedChannelException()
                    : e.kind() == TransportException.Kind.TIMED_OUT && connection.isOpen()
                            ? new SocketTimeoutException(e.getMessage())
                            : new IOException(e.getMessage());
            failure.initCause(e);
            throw failure;
        }
    }
}
