package dev.verbena.netty;

import dev.verbena.ByteStream;
import dev.verbena.Endpoint;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/// Gives a channel's flushed writes to its stream, which copies them. Belongs to the event loop.
final class OutboundBytes implements WritableByteChannel {
    /// How a turn at writing ended.
    enum Outcome {
        DONE,
        NO_ROOM,

        /// There is more, but other channels get a turn first.
        YIELDED
    }

    private static final int MOST_BUFFERS = 1024;
    private static final int MOST_BYTES = 256 << 10;

    private final ByteStream stream;

    OutboundBytes(ByteStream stream) {
        this.stream = stream;
    }

    /// Writes up to a number of times. Listeners run meanwhile, and may close the channel, which empties the queue.
    Outcome write(ChannelOutboundBuffer queue, int most) throws IOException {
        for (int left = most; !queue.isEmpty(); left--) {
            if (left == 0) {
                return Outcome.YIELDED;
            }
            if (hasEnded()) {
                return Outcome.NO_ROOM;
            }
            if (queue.current() instanceof FileRegion file) {
                writeFile(queue, file);
            } else {
                ByteBuffer[] buffers = queue.nioBuffers(MOST_BUFFERS, MOST_BYTES);
                queue.removeBytes(stream.write(buffers, 0, queue.nioBufferCount()));
            }
            if (!stream.isWritable()) {
                return Outcome.NO_ROOM;
            }
        }
        return Outcome.DONE;
    }

    boolean hasEnded() {
        Endpoint endpoint = stream.endpoint();
        return endpoint == null || !endpoint.isConnected();
    }

    /// Takes a file's bytes.
    @Override
    public int write(ByteBuffer source) {
        return hasEnded() ? 0 : stream.write(source);
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    @Override
    public void close() {}

    private void writeFile(ChannelOutboundBuffer queue, FileRegion file) throws IOException {
        if (file.transferred() < file.count()) {
            queue.progress(file.transferTo(this, file.transferred()));
        }
        if (file.transferred() >= file.count()) {
            queue.remove();
        }
    }
}
