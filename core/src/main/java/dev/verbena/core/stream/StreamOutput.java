package dev.verbena.core.stream;

import dev.verbena.Claim;
import dev.verbena.Endpoint;
import dev.verbena.core.endpoint.DefaultEndpoint;
import dev.verbena.core.socket.ByteBuffers;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;

/// Cuts a stream's writes into messages, on an endpoint that is connected.
final class StreamOutput {
    /// From this size on, a link may be able to send a message straight from the user's buffer, with no copy.
    private static final int LARGE = StreamFormat.LONGEST_MESSAGE / 2;

    private static final int MOST_IN_RUN = 16;

    /// Whether the endpoint has refused something, and has not had room since.
    boolean blocked;

    private final DefaultEndpoint endpoint;
    private boolean greeted;
    private boolean endDue;

    StreamOutput(Endpoint endpoint) {
        this.endpoint = (DefaultEndpoint) endpoint;
    }

    /// Ends the stream, at the next [#sendMarkers].
    void end() {
        endDue = true;
    }

    /// Sends the greeting and the end if they are due and there is room.
    void sendMarkers() {
        if ((!greeted || endDue) && endpoint.isConnected()) {
            greeted = greeted || endpoint.send(StreamFormat.greeting());
            endDue = endDue && !(greeted && endpoint.send(new byte[0]));
            endpoint.push();
        }
    }

    int write(MemorySegment source, long offset, int length) {
        int done = 0;
        while (greeted && done < length) {
            int run = length - done > StreamFormat.LONGEST_MESSAGE && endpoint.gathers()
                    ? sendRun(source.asSlice(offset + done, length - done))
                    : 0;
            if (run > 0) {
                done += run;
                continue;
            }
            int piece = Math.min(length - done, StreamFormat.LONGEST_MESSAGE);
            if (!endpoint.send(source, offset + done, piece)) {
                break;
            }
            done += piece;
        }
        finish(done < length);
        return done;
    }

    long write(ByteBuffer[] sources, int from, int to) {
        long total = ByteBuffers.remaining(sources, from, to - from);
        long done = 0;
        for (int next = from; greeted && done < total; ) {
            int piece = (int) Math.min(total - done, StreamFormat.LONGEST_MESSAGE);
            while (!sources[next].hasRemaining()) {
                next++;
            }
            boolean alone = sources[next].remaining() >= LARGE;
            int run = alone && endpoint.gathers() ? sendRun(largeOnes(sources, next, to)) : 0;
            if (run > 0) {
                next = ByteBuffers.advance(sources, next, run);
                done += run;
                continue;
            }
            piece = alone ? Math.min(piece, sources[next].remaining()) : piece;
            if (!(alone
                    ? endpoint.send(MemorySegment.ofBuffer(sources[next]), 0, piece)
                    : gather(sources, next, piece))) {
                break;
            }
            next = ByteBuffers.advance(sources, next, piece);
            done += piece;
        }
        finish(done < total);
        return done;
    }

    private static MemorySegment[] largeOnes(ByteBuffer[] sources, int from, int to) {
        int end = from;
        while (end < Math.min(to, from + MOST_IN_RUN) && sources[end].remaining() >= LARGE) {
            end++;
        }
        MemorySegment[] segments = new MemorySegment[end - from];
        Arrays.setAll(segments, i -> MemorySegment.ofBuffer(sources[from + i]));
        return segments;
    }

    /// Sends several messages at once from where they lie, and returns their bytes. That may be none.
    private int sendRun(MemorySegment... sources) {
        MemorySegment[] messages = new MemorySegment[MOST_IN_RUN];
        int count = 0;
        // A mapped file may have shrunk, which only a copy reports to the caller.
        for (int i = 0; i < sources.length && sources[i].isNative() && !sources[i].isMapped(); i++) {
            for (long at = 0; at < sources[i].byteSize() && count < MOST_IN_RUN; at += StreamFormat.LONGEST_MESSAGE) {
                messages[count++] =
                        sources[i].asSlice(at, Math.min(sources[i].byteSize() - at, StreamFormat.LONGEST_MESSAGE));
            }
        }
        int bytes = 0;
        for (int i = count < 2 ? 0 : endpoint.sendEach(messages, count); i > 0; i--) {
            bytes += (int) messages[i - 1].byteSize();
        }
        return bytes;
    }

    /// Sends one message, and leaves the buffers' positions alone in case that fails.
    private boolean gather(ByteBuffer[] sources, int from, int length) {
        try (Claim claim = endpoint.claim(length)) {
            if (claim == null) {
                return false;
            }
            for (int i = from, left = length; left > 0; i++) {
                int part = Math.min(left, sources[i].remaining());
                claim.put(MemorySegment.ofBuffer(sources[i]), 0, part);
                left -= part;
            }
            claim.commit();
            return true;
        }
    }

    private void finish(boolean refused) {
        blocked = refused;
        endpoint.push();
    }
}
