package dev.verbena.netty;

import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/// Gives a channel's flushed writes to a sink, which copies them. Belongs to the event loop.
final class OutboundBytes implements WritableByteChannel {
    /// How a turn at writing ended.
    enum Outcome {
        DONE,
        NO_ROOM,

        /// There is more, but other channels get a turn first.
        YIELDED
    }

    private static final int MOST_BUFFERS = 1024;
    private static final int MOST_BYTES = 1 << 20;

    final Sink sink;

    /// A stream, or a socket.
    interface Sink {
        /// Takes bytes from the first buffers, and returns how many. It must advance them, because Netty keeps
        /// them for the next write.
        long write(ByteBuffer[] sources, int count) throws IOException;

        /// Returns false if the last write found too little room.
        boolean isWritable();

        /// Returns whether the peer has gone, so that nothing more can be written.
        boolean hasEnded();
    }

    OutboundBytes(Sink sink) {
        this.sink = sink;
    }

    /// Writes up to a number of times. Listeners run meanwhile, and may close the channel, which empties the queue.
    Outcome write(ChannelOutboundBuffer queue, int most) throws IOException {
        for (int left = most; !queue.isEmpty(); left--) {
            if (left == 0) {
                return Outcome.YIELDED;
            }
            if (sink.hasEnded()) {
                return Outcome.NO_ROOM;
            }
            if (queue.current() instanceof FileRegion file) {
                writeFile(queue, file);
            } else {
                ByteBuffer[] buffers = queue.nioBuffers(MOST_BUFFERS, MOST_BYTES);
                queue.removeBytes(sink.write(buffers, queue.nioBufferCount()));
            }
            if (!sink.isWritable()) {
                return Outcome.NO_ROOM;
            }
        }
        return Outcome.DONE;
    }

    /// Takes a file's bytes.
    @Override
    public int write(ByteBuffer source) throws IOException {
        return sink.hasEnded() ? 0 : (int) sink.write(new ByteBuffer[] {source}, 1);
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
