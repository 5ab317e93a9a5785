package dev.verbena.core.stream;

import static java.util.Objects.requireNonNull;

import dev.verbena.ByteStream;
import dev.verbena.Endpoint;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A byte stream's states: the two directions end by themselves, and both end with the endpoint.
public final class DefaultByteStream implements ByteStream {
    private static final int LARGEST_BUFFER = 256 << 20;

    private final Consumer<? super ByteStream> onReady;
    private final StreamInput input = new StreamInput();
    private @Nullable Endpoint endpoint;
    private @Nullable StreamOutput output;
    private @Nullable TransportException failure;
    private boolean greeted;

    /// Whether nothing follows the bytes that have come, and nothing was lost.
    private boolean inputEnded;

    private boolean outputEnded;
    private boolean closed;

    public DefaultByteStream(Consumer<? super ByteStream> onReady) {
        this.onReady = requireNonNull(onReady, "onReady");
    }

    @Override
    public @Nullable Endpoint endpoint() {
        return endpoint;
    }

    @Override
    public int available() {
        return input.available();
    }

    @Override
    public boolean isReadable() {
        return input.available() > 0 || inputEnded || failure != null;
    }

    @Override
    public boolean isWritable() {
        return outputEnded || (endpoint != null && (output == null || !output.blocked || !endpoint.isConnected()));
    }

    @Override
    public int read(MemorySegment target, long offset, int length) {
        Objects.checkFromIndexSize(offset, length, target.byteSize());
        if (input.available() > 0) {
            return input.read(target, offset, length);
        }
        if (!inputEnded && failure != null) {
            throw again(failure);
        }
        return inputEnded ? -1 : 0;
    }

    @Override
    public int read(ByteBuffer target) {
        if (target.isReadOnly()) {
            throw new ReadOnlyBufferException();
        }
        int count = read(MemorySegment.ofBuffer(target), 0, target.remaining());
        target.position(target.position() + Math.max(count, 0));
        return count;
    }

    @Override
    public int write(MemorySegment source, long offset, int length) {
        Objects.checkFromIndexSize(offset, length, source.byteSize());
        StreamOutput open = openOutput();
        return open == null ? 0 : open.write(source, offset, length);
    }

    @Override
    public int write(ByteBuffer source) {
        int count = write(MemorySegment.ofBuffer(source), 0, source.remaining());
        source.position(source.position() + count);
        return count;
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, sources.length);
        if (length == 1) {
            return write(sources[offset]);
        }
        StreamOutput open = openOutput();
        return open == null ? 0 : open.write(sources, offset, offset + length);
    }

    @Override
    public void setReceiveBufferSize(int bytes) {
        if (bytes < 1 || bytes > LARGEST_BUFFER) {
            throw new IllegalArgumentException("a receive buffer takes from 1 byte to 256 MiB, and not " + bytes);
        }
        input.fixLimit(bytes);
    }

    @Override
    public void shutdownInput() {
        inputEnded = true;
        input.discard();
    }

    @Override
    public void shutdownOutput() {
        if (!outputEnded && output != null) {
            output.end();
            output.sendMarkers();
        }
        outputEnded = true;
    }

    @Override
    public void close() {
        closed = true;
        outputEnded = true;
        shutdownInput();
        if (endpoint != null) {
            endpoint.close();
        }
    }

    @Override
    public void onConnected(Endpoint connected) {
        if (endpoint != null) {
            throw new IllegalStateException("a byte stream serves one endpoint; create one for each");
        }
        endpoint = connected;
        output = new StreamOutput(connected);
        if (outputEnded) {
            output.end();
        }
        output.sendMarkers();
        if (closed) {
            connected.close();
        }
        onReady.accept(this);
    }

    @Override
    public void onMessage(Endpoint from, Message message) {
        if (inputEnded || failure != null) {
            return;
        }
        if (!greeted) {
            greeted = StreamFormat.isGreeting(message);
            if (!greeted) {
                failure = new TransportException(
                        Kind.PROTOCOL, "the peer uses Verbena's messages, and not a byte stream; check the port");
                from.abort();
            }
            return;
        }
        inputEnded = message.length() == 0;
        input.offer(message);
        try {
            onReady.accept(this);
        } finally {
            input.keepRest(from);
        }
    }

    @Override
    public void onWritable(Endpoint from) {
        if (output != null) {
            output.blocked = false;
            output.sendMarkers();
        }
        onReady.accept(this);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void onClosed(Endpoint from, @Nullable TransportException cause) {
        if (endpoint != null && endpoint != from) {
            ByteStream.super.onClosed(from, cause);
            return;
        }
        endpoint = from;
        failure = failure == null ? cause : failure;
        inputEnded |= failure == null;
        onReady.accept(this);
    }

    /// Returns null while the stream has yet to connect.
    private @Nullable StreamOutput openOutput() {
        if (outputEnded) {
            throw new TransportException(
                    Kind.CANCELLED, closed ? "the stream is closed" : "the stream's output is shut down");
        }
        if (endpoint != null && !endpoint.isConnected()) {
            throw failure != null ? again(failure) : new TransportException(Kind.PEER_LOST, "the peer has closed");
        }
        return output;
    }

    /// Gives each caller an exception with its own stack.
    private static TransportException again(TransportException failure) {
        return new TransportException(failure.kind(), String.valueOf(failure.getMessage()), failure);
    }
}
