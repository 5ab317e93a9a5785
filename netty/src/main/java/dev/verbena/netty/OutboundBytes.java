package dev.verbena.netty;

import dev.verbena.Endpoint;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/// Turns a channel's flushed writes into messages. Belongs to the event loop.
///
/// Small buffers are gathered, and a large one goes from where it lies. `send` copies, so no device ever has one.
final class OutboundBytes implements ChannelOutboundBuffer.MessageProcessor {
    /// How a turn at writing ended.
    enum Outcome {
        DONE,
        NO_ROOM,
        /// There is more, but other channels get a turn first.
        YIELDED
    }

    private static final int LARGEST_GATHERED = 2048;
    private static final MemorySegment NOTHING = MemorySegment.ofArray(new byte[0]);

    private final Endpoint endpoint;
    private final ByteBuffer staging;
    private final MemorySegment stagingSegment;
    private final FileTarget fileTarget = new FileTarget();
    private boolean greeted;
    private boolean endDue;

    /// The message being put together: some bytes in the staging buffer, and then perhaps a buffer of the user's.
    private int staged;

    private @Nullable ByteBuffer tail;
    private int buffersLeft;

    private final class FileTarget implements WritableByteChannel {
        boolean refused;

        @Override
        public int write(ByteBuffer source) {
            int length = Math.min(source.remaining(), StreamFormat.LONGEST_MESSAGE);
            refused = length > 0 && !endpoint.send(MemorySegment.ofBuffer(source), 0, length);
            int taken = refused ? 0 : length;
            source.position(source.position() + taken);
            return taken;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }

    OutboundBytes(Endpoint endpoint, ByteBuffer staging) {
        this.endpoint = endpoint;
        this.staging = staging;
        stagingSegment = MemorySegment.ofBuffer(staging);
    }

    /// Ends the stream, at the next [#sendMarkers].
    void end() {
        endDue = true;
    }

    /// Sends the greeting and the end if they are due, and returns false if there is no room for them.
    boolean sendMarkers() {
        greeted = greeted || endpoint.send(StreamFormat.greeting());
        endDue = endDue && !(greeted && endpoint.send(NOTHING));
        return greeted && !endDue;
    }

    /// Sends up to a number of messages. Listeners run meanwhile, and may close the channel, which empties the queue.
    Outcome write(ChannelOutboundBuffer queue, int most) throws Exception {
        if (!sendMarkers()) {
            return Outcome.NO_ROOM;
        }
        for (int left = most; !queue.isEmpty(); left--) {
            if (left == 0) {
                return Outcome.YIELDED;
            }
            if (!(queue.current() instanceof FileRegion file ? writeFile(queue, file) : writeBuffers(queue))) {
                return Outcome.NO_ROOM;
            }
        }
        return Outcome.DONE;
    }

    @Override
    public boolean processMessage(Object message) {
        if (!(message instanceof ByteBuf buffer)) {
            return false;
        }
        boolean last = --buffersLeft == 0;
        int length = Math.min(buffer.readableBytes(), StreamFormat.LONGEST_MESSAGE - staged);
        if (length > 0 && buffer.nioBufferCount() == 1) {
            return add(buffer.internalNioBuffer(buffer.readerIndex(), length), last);
        }
        if (length > 0) {
            for (ByteBuffer part : buffer.nioBuffers(buffer.readerIndex(), length)) {
                if (!add(part, false)) {
                    return false;
                }
            }
        }
        return true;
    }

    /// Returns whether the message can take more.
    private boolean add(ByteBuffer part, boolean last) {
        if (last || part.remaining() > LARGEST_GATHERED) {
            tail = part;
            return false;
        }
        staging.put(staged, part, part.position(), part.remaining());
        staged += part.remaining();
        return staged < StreamFormat.LONGEST_MESSAGE;
    }

    private boolean writeBuffers(ChannelOutboundBuffer queue) throws Exception {
        staged = 0;
        buffersLeft = queue.size();
        queue.forEachFlushedMessage(this);
        ByteBuffer rest = tail;
        tail = null;
        int length = staged + (rest == null ? 0 : rest.remaining());
        boolean sent = rest == null
                ? length == 0 || endpoint.send(stagingSegment, 0, staged)
                : endpoint.send(stagingSegment, 0, staged, MemorySegment.ofBuffer(rest), 0, rest.remaining());
        if (sent) {
            // A listener may take its time, so a short message leaves first. Full ones are worth gathering.
            if (length < StreamFormat.LONGEST_MESSAGE) {
                endpoint.push();
            }
            queue.removeBytes(length);
        }
        return sent;
    }

    private boolean writeFile(ChannelOutboundBuffer queue, FileRegion file) throws IOException {
        fileTarget.refused = false;
        if (file.transferred() < file.count()) {
            long written = file.transferTo(fileTarget, file.transferred());
            endpoint.push();
            queue.progress(written);
        }
        boolean refused = fileTarget.refused;
        if (file.transferred() >= file.count()) {
            queue.remove();
        }
        return !refused;
    }
}
