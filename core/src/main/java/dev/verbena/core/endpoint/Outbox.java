package dev.verbena.core.endpoint;

import static java.util.Objects.requireNonNull;

import dev.verbena.Claim;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.spi.MessageLink;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordMemory;
import dev.verbena.spi.RecordWriter;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// An endpoint's sending side. A message that fits the link's window is written there, and nothing else happens.
final class Outbox {
    /// Set by whichever thread closes, so that its next call throws.
    volatile boolean refusing;

    private final DefaultEndpoint endpoint;
    private final ThreadGuard guard;
    private RecordWriter writer = new RecordWriter(RecordFormat.FRAMES, 0, 0);
    private @Nullable MessageLink link;
    private @Nullable DefaultClaim claim;
    private long flushedInEpoch = -1;

    Outbox(DefaultEndpoint endpoint, ThreadGuard guard) {
        this.endpoint = endpoint;
        this.guard = guard;
    }

    static int checkSize(long length) {
        if (Long.compareUnsigned(length, MessageLink.MAX_MESSAGE_SIZE) > 0) {
            throw badSize(length);
        }
        return (int) length;
    }

    void open(MessageLink messages) {
        link = messages;
        writer = messages.writer();
    }

    /// Sends every later call the slow way, which asks the endpoint for its state.
    void shut() {
        writer.takeLimit();
    }

    RecordWriter writer() {
        return writer;
    }

    // Each send ends its fast path before the slow one begins. If they met again, the compiler would store every
    // variable on the way, and a stream's rate depends on how few stores lie between one cache line and the next.

    boolean send(MemorySegment source, long offset, int length) {
        Turn turn = guard.enter();
        try {
            if (!fits(length)) {
                return makeRoom(length) && opened(send(source, offset, length));
            }
            RecordMemory.put(writer.buffer(), body(), source, offset, length);
            return commit(length);
        } catch (RuntimeException unreadable) {
            shut();
            throw unreadable;
        } finally {
            turn.exit();
        }
    }

    boolean send(byte[] message) {
        Turn turn = guard.enter();
        try {
            if (!fits(message.length)) {
                return makeRoom(message.length) && opened(send(message));
            }
            RecordMemory.put(writer.buffer(), body(), message, 0, message.length);
            return commit(message.length);
        } finally {
            turn.exit();
        }
    }

    boolean send(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength) {
        int length = checkSize((long) headerLength + payloadLength);
        Turn turn = guard.enter();
        try {
            if (!fits(length)) {
                return makeRoom(length)
                        && opened(send(header, headerOffset, headerLength, payload, payloadOffset, payloadLength));
            }
            if (headerLength > 0) {
                RecordMemory.put(writer.buffer(), body(), header, headerOffset, headerLength);
            }
            if (payloadLength > 0) {
                RecordMemory.put(writer.buffer(), body() + headerLength, payload, payloadOffset, payloadLength);
            }
            return commit(length);
        } catch (RuntimeException unreadable) {
            shut();
            throw unreadable;
        } finally {
            turn.exit();
        }
    }

    /// The claim keeps the worker's turn until it ends, so that no other thread can take its memory away.
    @Nullable
    Claim claim(int capacity) {
        Turn turn = guard.enter();
        boolean claimed = false;
        try {
            boolean fits = fits(capacity);
            if (!fits && !makeRoom(capacity)) {
                return null;
            }
            if (claim == null) {
                claim = new DefaultClaim(endpoint, this, writer);
            }
            claim.open(turn, capacity, fits);
            claimed = true;
            return claim;
        } finally {
            if (!claimed) {
                turn.exit();
            }
        }
    }

    boolean isClaimed() {
        return claim != null && claim.isOpen();
    }

    void abandonClaim() {
        if (claim != null) {
            claim.close();
        }
    }

    /// The first message since a poll leaves at once, and the rest together: a lone one pays no delay, and a burst
    /// pays for few packets or system calls. Returns true.
    ///
    /// @param fitted whether the window was already open, in which case this is not the first
    boolean committed(boolean peerSleeps, boolean fitted) {
        if (peerSleeps || (!fitted && flushedInEpoch != endpoint.worker.epoch())) {
            flush();
        }
        return true;
    }

    private boolean commit(int length) {
        return committed(writer.commit(length), true);
    }

    /// Follows the send for which the window was opened.
    private boolean opened(boolean sent) {
        return sent && committed(false, false);
    }

    private void flush() {
        try {
            flushedInEpoch = endpoint.worker.epoch();
            requireNonNull(link).flush();
        } catch (Throwable thrown) {
            endpoint.fail(thrown);
        }
    }

    private boolean fits(int length) {
        return !refusing && writer.fits(length);
    }

    private long body() {
        return writer.position() + RecordFormat.HEADER_SIZE;
    }

    private boolean makeRoom(int length) {
        if (endpoint.mayStart()) {
            try {
                if (requireNonNull(link).reserve(writer.sizeOf(length)) && endpoint.isOpen()) {
                    return true;
                }
            } catch (Throwable thrown) {
                endpoint.fail(thrown);
            }
            shut();
        }
        return endpoint.noRoom();
    }

    private static IllegalArgumentException badSize(long length) {
        return new IllegalArgumentException(
                length < 0
                        ? "a message cannot have " + length + " bytes"
                        : "a message of " + length + " bytes is over the limit of " + MessageLink.MAX_MESSAGE_SIZE
                                + "; move large data with read or write");
    }
}
