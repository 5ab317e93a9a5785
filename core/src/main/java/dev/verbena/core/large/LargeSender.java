package dev.verbena.core.large;

import static dev.verbena.core.large.LargeFormat.FIRST_RECORD;
import static dev.verbena.core.large.LargeFormat.HEADER_SIZE;
import static dev.verbena.core.large.LargeFormat.LARGEST_SMALL;
import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.rma.Operation;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.ffi.Lifetime;
import dev.verbena.spi.MessageLink;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordMemory;
import dev.verbena.spi.RecordWriter;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// An endpoint's large messages, and those that it sends from regions, until their memory is free again.
public final class LargeSender {
    /// From this size on a read is faster than records, even with the answer that it needs.
    private static final int LEAST_READ = 256 << 10;

    private static final int MOST_PENDING = 256;

    /// How many bytes of copied messages may wait to be sent. Two copies are allowed whatever their size, so that one
    /// can be filled while the peer reads the other.
    private static final long MOST_COPIED = 4 << 20;

    private final DefaultWorker worker;
    private final MessageLink link;
    private final RecordWriter writer;
    private final EndpointCounters counters;
    private final SpareRegions spares;
    private final ArrayDeque<Outgoing> pending = new ArrayDeque<>();
    private final ArrayDeque<Outgoing> beingRead = new ArrayDeque<>();
    private @Nullable Outgoing unwritten;
    private int copies;
    private long copiedBytes;

    private static final class Outgoing {
        final LocalRegion region;
        final long offset;
        final int length;

        /// One of these two is set: the copy, or the loan of the user's region.
        SpareRegions.@Nullable Spare copy;

        @Nullable
        Lifetime loan;

        @Nullable
        Share share;

        long token;
        int gone;

        Outgoing(LocalRegion region, long offset, int length) {
            this.region = region;
            this.offset = offset;
            this.length = length;
        }
    }

    public LargeSender(DefaultWorker worker, MessageLink link, EndpointCounters counters) {
        this.worker = worker;
        this.link = link;
        this.counters = counters;
        writer = link.writer();
        spares = new SpareRegions(worker);
    }

    /// Returns the room that a message needs in the writer's window in order to begin.
    public static int firstRecordOf(int length) {
        return length > LARGEST_SMALL ? FIRST_RECORD : length;
    }

    public boolean isEmpty() {
        return pending.isEmpty();
    }

    /// Returns whether a message is half written, so that no other may be.
    public boolean isWriting() {
        return unwritten != null;
    }

    public boolean awaitsAnswer() {
        return !beingRead.isEmpty();
    }

    public boolean isFull(boolean forCopy) {
        return pending.size() == MOST_PENDING || (forCopy && copies >= 2 && copiedBytes >= MOST_COPIED);
    }

    /// Begins to send a copy of two parts. If it throws, nothing was sent.
    public void send(MemorySegment header, MemorySegment payload) {
        int length = (int) (header.byteSize() + payload.byteSize());
        SpareRegions.Spare copy = spares.take(length);
        byte[] key;
        try {
            copy.region.segment().copyFrom(header).asSlice(header.byteSize()).copyFrom(payload);
            key = length < LEAST_READ ? new byte[0] : copy.key();
        } catch (RuntimeException | Error thrown) {
            spares.give(copy);
            throw thrown;
        }
        Outgoing message = new Outgoing(copy.region, 0, length);
        message.copy = copy;
        copies++;
        copiedBytes += length;
        begin(message, key);
    }

    /// Begins to send from a region. If it throws, nothing was sent.
    public void send(LocalRegion region, long offset, int length, long token) {
        Outgoing message = new Outgoing(region, offset, length);
        message.token = token;
        message.loan = region.lend(worker.lifetime, offset, length);
        try {
            message.share = length < LEAST_READ ? null : region.shareOnLoan(offset, length);
            begin(message, message.share == null ? new byte[0] : message.share.key());
        } catch (RuntimeException | Error thrown) {
            pending.remove(message);
            release(message);
            throw thrown;
        }
    }

    /// Takes the peer's word that it has read the oldest message.
    public void onTaken() {
        Outgoing message = beingRead.poll();
        if (message == null) {
            throw Frames.violation("it took a message that was never sent");
        }
        message.gone = message.length;
    }

    /// Writes what there is room for.
    public void write() {
        for (Outgoing message = unwritten; message != null; message = unwritten) {
            int count = Math.min(message.length - message.gone, LARGEST_SMALL);
            if (!link.reserve(writer.sizeOf(count))) {
                return;
            }
            put(message, 0, count);
            counters.extraRecordsSent++;
            counters.extraBytesSent += count;
            unwritten = message.gone < message.length ? message : null;
        }
    }

    /// Frees the memory of the messages that have gone, completes those from regions, and returns whether there
    /// were any. With a failure it ends all of them.
    public boolean complete(@Nullable TransportException failure, Consumer<Completion> handler) {
        int left = pending.size();
        int before = left;
        for (; left > 0 && (failure != null || hasGone(pending.getFirst())); left--) {
            Outgoing message = pending.removeFirst();
            release(message);
            if (message.copy == null) {
                handler.accept(Operation.completed(message.token, hasGone(message) ? null : failure));
            }
        }
        return left < before;
    }

    public void close() {
        spares.close();
    }

    private static boolean hasGone(Outgoing message) {
        return message.gone == message.length;
    }

    private void begin(Outgoing message, byte[] key) {
        pending.add(message);
        if (message.length <= LARGEST_SMALL) {
            put(message, 0, message.length);
            return;
        }
        long body = writer.position() + RecordFormat.HEADER_SIZE;
        RecordMemory.putInt(writer.buffer(), body, message.length);
        RecordMemory.putInt(writer.buffer(), body + Integer.BYTES, key.length);
        RecordMemory.put(writer.buffer(), body + HEADER_SIZE, key, 0, key.length);
        put(message, HEADER_SIZE + key.length, LARGEST_SMALL - key.length);
        counters.extraBytesSent += FIRST_RECORD - message.length;
        if (key.length > 0) {
            beingRead.add(message);
        } else {
            unwritten = message;
        }
    }

    /// The caller flushes the link afterwards, which wakes a peer that sleeps.
    private void put(Outgoing message, int at, int count) {
        long body = writer.position() + RecordFormat.HEADER_SIZE;
        RecordMemory.put(writer.buffer(), body + at, message.region.segment(), message.offset + message.gone, count);
        var _ = writer.commit(at + count);
        message.gone += count;
    }

    private void release(Outgoing message) {
        if (message.copy != null) {
            copies--;
            copiedBytes -= message.length;
            spares.give(message.copy);
            return;
        }
        if (message.share != null) {
            message.share.close();
        }
        message.region.endLoan(requireNonNull(message.loan), message.offset, message.length);
    }
}
