package dev.verbena.core.endpoint;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import dev.verbena.Claim;
import dev.verbena.TransportException;
import dev.verbena.core.large.LargeFormat;
import dev.verbena.core.large.LargeSender;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.spi.MessageLink;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordMemory;
import dev.verbena.spi.RecordWriter;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// An endpoint's sending side. A message that fits the link's window is written there, and nothing else happens.
final class Outbox {
    /// From this length, a copy costs more than a system call.
    private static final int WORTH_NO_COPY = 32 << 10;

    /// Set by whichever thread closes, so that its next call throws.
    volatile boolean refusing;

    private final DefaultEndpoint endpoint;
    private final ThreadGuard guard;
    private RecordWriter writer = new RecordWriter(RecordFormat.FRAMES, 0, 0);
    private @Nullable MessageLink link;
    private @Nullable DefaultClaim claim;
    private @Nullable LargeSender large;

    /// The size of the largest message that the peer accepts.
    int limit = LargeFormat.LARGEST_SMALL;

    private long flushedInEpoch = -1;

    Outbox(DefaultEndpoint endpoint, ThreadGuard guard) {
        this.endpoint = endpoint;
        this.guard = guard;
    }

    static boolean isSmall(long length) {
        return Long.compareUnsigned(length, LargeFormat.LARGEST_SMALL) <= 0;
    }

    static int checkCapacity(int capacity) {
        if (!isSmall(capacity)) {
            throw badCapacity(capacity);
        }
        return capacity;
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
                return makeRoom(length)
                        && (sendWithoutCopy(source, offset, length) || opened(send(source, offset, length)));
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
        int length = headerLength + payloadLength;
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

    boolean gathers() {
        return link != null && link.gathers();
    }

    int sendEach(MemorySegment[] messages, int count) {
        Turn turn = guard.enter();
        try {
            for (int i = 0; i < count; i++) {
                // Touch the segment, so that one that is freed or belongs to another thread throws before anything is
                // sent.
                var _ = messages[i].get(JAVA_BYTE, 0);
            }
            if (!endpoint.mayStart() || isWriting()) {
                return 0;
            }
            try {
                return requireNonNull(link).sendEach(messages, count);
            } catch (Throwable thrown) {
                endpoint.fail(thrown);
                return count;
            }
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

    /// Sends a copy of a message that is not small.
    boolean sendLarge(MemorySegment header, MemorySegment payload) {
        long length = header.byteSize() + payload.byteSize();
        return sendLarge(length, true, sender -> sender.send(header, payload));
    }

    boolean send(LocalRegion region, long offset, int length, long token) {
        region.checkOperand(endpoint.worker.shares, false);
        Objects.checkFromIndexSize(offset, length, region.segment().byteSize());
        return sendLarge(length, false, sender -> sender.send(region, offset, length, token));
    }

    /// Returns whether every message has left, or is in the link's hands.
    boolean isEmpty() {
        return large == null || large.isEmpty();
    }

    boolean isWriting() {
        return large != null && large.isWriting();
    }

    void onTaken() {
        large().onTaken();
    }

    /// Goes on with the large messages.
    void advance() {
        if (large != null && !large.isEmpty()) {
            writeLarge(large);
            if (large.complete(null, endpoint::completed)) {
                endpoint.roomMayExist();
            }
            endpoint.links.socket().setUrgent(large.awaitsAnswer() || !endpoint.isOpen());
        }
    }

    /// Ends the messages that have not gone. The links have been destroyed.
    void discard(@Nullable TransportException cause) {
        if (large != null) {
            var _ = large.complete(cause, endpoint::completed);
            large.close();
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

    private boolean sendLarge(long length, boolean copied, Consumer<LargeSender> begin) {
        Turn turn = guard.enter();
        try {
            // A send before the endpoint has connected is refused anyway, and the limit may yet turn out higher.
            if (length > limit && endpoint.links.chosen() != null) {
                throw new IllegalArgumentException("a message of " + length + " bytes is over the limit of " + limit
                        + "; raise maxMessageSize or VERBENA_MAX_MESSAGE_SIZE at the receiver");
            }
            if (endpoint.isOpen() && large().isFull(copied)) {
                return endpoint.noRoom();
            }
            if (!makeRoom(LargeSender.firstRecordOf((int) length))) {
                return false;
            }
            try {
                begin.accept(large());
            } finally {
                shut();
            }
            try {
                writeLarge(large());
            } catch (Throwable thrown) {
                endpoint.fail(thrown);
            }
            flush();
            endpoint.schedule();
            return true;
        } finally {
            turn.exit();
        }
    }

    private boolean sendWithoutCopy(MemorySegment source, long offset, int length) {
        // A mapped file may have shrunk, which only a copy reports to the caller.
        if (length < WORTH_NO_COPY || !source.isNative() || source.isMapped()) {
            return false;
        }
        // Touch the segment, so that one that is freed or belongs to another thread throws before anything is sent.
        var _ = source.get(JAVA_BYTE, offset);
        try {
            return requireNonNull(link).sendWithoutCopy(source, offset, length);
        } catch (Throwable thrown) {
            endpoint.fail(thrown);
            return true;
        }
    }

    private void writeLarge(LargeSender sender) {
        if (sender.isWriting()) {
            sender.write();
            shut();
            if (!sender.isWriting()) {
                endpoint.roomMayExist();
            }
        }
    }

    private LargeSender large() {
        if (large == null) {
            large = new LargeSender(endpoint.worker, requireNonNull(link), endpoint.counters);
        }
        return large;
    }

    private boolean commit(int length) {
        return committed(writer.commit(length), true);
    }

    /// Finishes a send that had to open the window first. If it is the first message since a poll, this flushes it.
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
        if (endpoint.mayStart() && !isWriting()) {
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

    private static IllegalArgumentException badCapacity(int capacity) {
        return new IllegalArgumentException(
                capacity < 0
                        ? "a message cannot have " + capacity + " bytes"
                        : "a claim of " + capacity + " bytes is over the limit of " + LargeFormat.LARGEST_SMALL
                                + "; use send");
    }
}
