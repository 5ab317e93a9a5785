package dev.verbena.core.endpoint;

import static java.util.Objects.requireNonNull;

import dev.verbena.EndpointHandler;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.core.large.LargeFormat;
import dev.verbena.core.large.LargeReceiver;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.ReceiveWindow;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordMemory;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/// Hands an endpoint's messages to its handler, straight from the link's buffer unless it cannot take them yet.
final class Inbox {
    /// A handler that has had the worker for this long in one poll waits for the next, so that others get their turn.
    private static final long SLICE_NANOS = 5_000_000;

    /// The clock is read once for this many messages. A power of two.
    private static final int BETWEEN_READINGS = 64;

    private final DefaultEndpoint endpoint;
    private final DefaultWorker worker;
    private final EndpointHandler handler;
    private final EndpointCounters counters;
    private final DefaultMessage message = new DefaultMessage();
    private final Backlog backlog;
    private final boolean takesLarge;

    /// Where the credit of the backlog's messages goes.
    private @Nullable ReceiveWindow backlogWindow;

    /// Whether the endpoint is paused, or in no state to deliver.
    private boolean held = true;

    /// Null until the first large message.
    private @Nullable LargeReceiver large;

    private long sliceEpoch = -1;
    private long sliceStart;
    private long spentEpoch = -1;

    Inbox(DefaultEndpoint endpoint, EndpointHandler handler) {
        this.endpoint = endpoint;
        this.handler = handler;
        worker = endpoint.worker;
        counters = endpoint.counters;
        backlog = new Backlog(worker.buffers);
        takesLarge = worker.settings.maxMessageSize() > LargeFormat.LARGEST_SMALL;
    }

    boolean isEmpty() {
        return backlog.isEmpty() && (large == null || large.isIdle());
    }

    /// Returns whether the next message is large, and cannot be finished without the peer.
    boolean needsPeer() {
        return large != null && (large.isReading() || (!large.isIdle() && !large.isWhole() && backlog.isEmpty()));
    }

    LargeReceiver large() {
        if (large == null) {
            large = new LargeReceiver(worker, endpoint.memory(), counters);
        }
        return large;
    }

    void startRead() {
        if (large != null) {
            large.read();
        }
    }

    void hold(boolean wanted) {
        held = wanted;
    }

    /// As [dev.verbena.spi.LinkOwner#received].
    long receive(ReceiveWindow window, MemorySegment buffer, long from, long to, long header) {
        long end = Math.min(to, from + window.unspent());
        long at = held || !isEmpty() ? from : deliver(window, buffer, from, end, header);
        if (takesLarge) {
            at = receiveLarge(
                    window,
                    buffer,
                    at,
                    end,
                    header + (at - from) * window.format().stampScale());
        }
        if (mustWait() || !backlog.isEmpty()) {
            at = keep(
                    window,
                    buffer,
                    at,
                    end,
                    header + (at - from) * window.format().stampScale());
        }
        window.arrived((int) (at - from));
        return at;
    }

    /// Delivers the backlog, for as long as the handler takes it.
    void drain() {
        deliverWhole();
        if (backlog.isEmpty()) {
            return;
        }
        ReceiveWindow window = requireNonNull(backlogWindow);
        try {
            for (int count = 1; !backlog.isEmpty() && !mustWait(); count++) {
                int length = backlog.peek(message);
                boolean part = isPartOfLarge(length);
                if (part && !takePart()) {
                    break;
                }
                backlog.remove(length);
                window.consumed(window.format().sizeOf(length));
                if (part) {
                    deliverWhole();
                } else {
                    handler.onMessage(endpoint, message);
                }
                if (count % BETWEEN_READINGS == 0) {
                    checkSlice();
                }
            }
        } catch (Throwable thrown) {
            endpoint.handlerThrew(Failure.Callback.MESSAGE, thrown);
        } finally {
            message.leave();
        }
        endpoint.handlerReturned();
        if (backlog.isEmpty()) {
            backlog.clear();
        } else if (!held && !needsPeer()) {
            endpoint.schedule();
        }
    }

    void discard() {
        backlog.clear();
        if (large != null) {
            large.close();
        }
    }

    private boolean mustWait() {
        return held || spentEpoch == worker.epoch() || (large != null && large.holdsUpRecords());
    }

    private boolean isPartOfLarge(int length) {
        return length > LargeFormat.LARGEST_SMALL || (large != null && !large.isIdle());
    }

    /// Receives records from where the hot loop stopped. That loop handles only small messages, and stops at any part
    /// of a large one.
    private long receiveLarge(ReceiveWindow window, MemorySegment buffer, long from, long end, long firstHeader) {
        RecordFormat format = window.format();
        long at = from;
        while (end - at >= RecordFormat.HEADER_SIZE && !mustWait() && backlog.isEmpty()) {
            long header = firstHeader + (at - from) * format.stampScale();
            int length = lengthAt(format, buffer, at, header, longestRecord());
            if (length < 0 || format.sizeOf(length) > end - at) {
                break;
            }
            if (!isPartOfLarge(length)) {
                at = deliver(window, buffer, at, end, header);
                continue;
            }
            message.enter(buffer);
            message.show(at + RecordFormat.HEADER_SIZE, length);
            if (takePart()) {
                counters.messagesReceived++;
                counters.bytesReceived += length;
                window.consumed(format.sizeOf(length));
                at += format.sizeOf(length);
                deliverWhole();
            }
        }
        return at;
    }

    /// Takes the record that is being shown, unless the endpoint was paused or has failed meanwhile.
    private boolean takePart() {
        LargeReceiver receiver = large();
        try {
            if (receiver.isIdle()) {
                announce(receiver.announce(message));
            }
            if (!held) {
                receiver.take(message);
                endpoint.schedule();
                return true;
            }
        } catch (Throwable thrown) {
            endpoint.fail(thrown);
        } finally {
            message.leave();
        }
        return false;
    }

    private void announce(int length) {
        try {
            handler.onLargeMessage(endpoint, length);
        } catch (Throwable thrown) {
            endpoint.handlerThrew(Failure.Callback.LARGE_MESSAGE, thrown);
        }
        endpoint.handlerReturned();
    }

    private void deliverWhole() {
        if (large == null || !large.isWhole() || held) {
            return;
        }
        try {
            MemorySegment whole = large.whole();
            message.enter(whole);
            message.show(whole.address(), (int) whole.byteSize());
            handler.onMessage(endpoint, message);
        } catch (Throwable thrown) {
            endpoint.handlerThrew(Failure.Callback.MESSAGE, thrown);
        } finally {
            message.leave();
            large.finish();
        }
        endpoint.handlerReturned();
    }

    private int longestRecord() {
        return takesLarge ? LargeFormat.FIRST_RECORD : LargeFormat.LARGEST_SMALL;
    }

    private long deliver(ReceiveWindow window, MemorySegment buffer, long from, long end, long header) {
        long at;
        message.enter(buffer);
        message.show(from + RecordFormat.HEADER_SIZE, DefaultMessage.NONE);
        try {
            at = deliverRun(window.format(), buffer, from, end, header);
        } catch (Throwable thrown) {
            endpoint.handlerThrew(Failure.Callback.MESSAGE, thrown);
            at = message.recordEnd(window.format());
        } finally {
            message.leave();
        }
        window.consumed((int) (at - from));
        endpoint.handlerReturned();
        return at;
    }

    /// The hot loop. Each header is checked as it was read, so a peer that shares the buffer can change a body under
    /// the handler but not where it lies.
    private long deliverRun(RecordFormat format, MemorySegment buffer, long from, long end, long firstHeader) {
        DefaultMessage view = message;
        EndpointCounters counts = counters;
        long at = from;
        while (end - at >= RecordFormat.HEADER_SIZE) {
            long header = firstHeader + (at - from) * format.stampScale();
            int length = lengthAt(format, buffer, at, header, LargeFormat.LARGEST_SMALL);
            long size = format.sizeOf(length);
            if (length < 0 || size > end - at) {
                break;
            }
            long word = header + ((long) length << format.lengthShift());
            long step = size * format.stampScale();
            // Guessing that the next length is the same spares each message a wait for the header before it.
            do {
                VarHandle.acquireFence();
                view.show(at + RecordFormat.HEADER_SIZE, length);
                at += size;
                word += step;
                counts.bytesReceived += length;
                long count = ++counts.messagesReceived;
                handler.onMessage(endpoint, view);
                if (held || ((count & (BETWEEN_READINGS - 1)) == 0 && checkSlice())) {
                    return at;
                }
            } while (size <= end - at && RecordMemory.getLong(buffer, at) == word);
        }
        return at;
    }

    @SuppressWarnings("ReferenceEquality")
    private long keep(ReceiveWindow window, MemorySegment buffer, long from, long end, long header) {
        if (window != backlogWindow && !backlog.isEmpty()) {
            throw Frames.violation("messages on two links");
        }
        backlogWindow = window;
        RecordFormat format = window.format();
        long at = from;
        while (end - at >= RecordFormat.HEADER_SIZE) {
            int length = lengthAt(format, buffer, at, header + (at - from) * format.stampScale(), longestRecord());
            if (length < 0 || format.sizeOf(length) > end - at) {
                break;
            }
            backlog.add(buffer, at + RecordFormat.HEADER_SIZE - buffer.address(), length);
            counters.messagesReceived++;
            counters.bytesReceived += length;
            at += format.sizeOf(length);
        }
        if (!held) {
            endpoint.schedule();
        }
        return at;
    }

    /// Returns the length of the message at an address, or -1 if no message with that header is there.
    private static int lengthAt(RecordFormat format, MemorySegment buffer, long address, long header, int longest) {
        long word = RecordMemory.getLong(buffer, address);
        VarHandle.acquireFence();
        // Any other bit that differs ends up above the length, so one comparison checks the header and the limit.
        long length = Long.rotateRight(word ^ header, format.lengthShift());
        return Long.compareUnsigned(length, longest) <= 0 ? (int) length : -1;
    }

    /// Returns whether the endpoint has had its share of this poll.
    private boolean checkSlice() {
        long now = worker.coarseNanos();
        if (sliceEpoch != worker.epoch()) {
            sliceEpoch = worker.epoch();
            sliceStart = now;
        } else if (now - sliceStart >= SLICE_NANOS) {
            spentEpoch = sliceEpoch;
        }
        return spentEpoch == sliceEpoch;
    }
}
