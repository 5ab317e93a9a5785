package dev.verbena.core.stream;

import dev.verbena.Claim;
import dev.verbena.Endpoint;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/// Cuts a stream's writes into messages, on an endpoint that is connected.
final class StreamOutput {
    /// Whether the endpoint has refused something, and has not had room since.
    boolean blocked;

    private final Endpoint endpoint;
    private boolean greeted;
    private boolean endDue;

    StreamOutput(Endpoint endpoint) {
        this.endpoint = endpoint;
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
        long total = 0;
        for (int i = from; i < to; i++) {
            total += sources[i].remaining();
        }
        long done = 0;
        for (int next = from; greeted && done < total; ) {
            int piece = (int) Math.min(total - done, StreamFormat.LONGEST_MESSAGE);
            while (!sources[next].hasRemaining()) {
                next++;
            }
            // A link may be able to send from a large buffer where it lies.
            boolean alone = sources[next].remaining() >= StreamFormat.LONGEST_MESSAGE / 2;
            piece = alone ? Math.min(piece, sources[next].remaining()) : piece;
            if (!(alone
                    ? endpoint.send(MemorySegment.ofBuffer(sources[next]), 0, piece)
                    : gather(sources, next, piece))) {
                break;
            }
            next = advance(sources, next, piece);
            done += piece;
        }
        finish(done < total);
        return done;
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

    /// Consumes bytes, and returns the index of the buffer that had the last of them.
    private static int advance(ByteBuffer[] sources, int from, int length) {
        int i = from;
        for (int left = length; ; i++) {
            int part = Math.min(left, sources[i].remaining());
            sources[i].position(sources[i].position() + part);
            left -= part;
            if (left == 0) {
                return i;
            }
        }
    }

    private void finish(boolean refused) {
        blocked = refused;
        endpoint.push();
    }
}
