package dev.verbena.core.endpoint;

import static java.util.Objects.requireNonNull;

import dev.verbena.EndpointHandler;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.MessageLink;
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

    /// Where the credit of the backlog's messages goes.
    private @Nullable ReceiveWindow backlogWindow;

    /// Whether the endpoint is paused, or in no state to deliver.
    private boolean held = true;

    private long sliceEpoch = -1;
    private long sliceStart;
    private long spentEpoch = -1;

    Inbox(DefaultEndpoint endpoint, EndpointHandler handler) {
        this.endpoint = endpoint;
        this.handler = handler;
        worker = endpoint.worker;
        counters = endpoint.counters;
        backlog = new Backlog(worker.buffers);
    }

    boolean isEmpty() {
        return backlog.isEmpty();
    }

    void hold(boolean wanted) {
        held = wanted;
    }

    /// As [dev.verbena.spi.LinkOwner#received].
    long receive(ReceiveWindow window, MemorySegment buffer, long from, long to, long header) {
        long end = Math.min(to, from + window.unspent());
        long at = held || !backlog.isEmpty() ? from : deliver(window, buffer, from, end, header);
        if (held || !backlog.isEmpty() || spentEpoch == worker.epoch()) {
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
        if (backlog.isEmpty()) {
            return;
        }
        ReceiveWindow window = requireNonNull(backlogWindow);
        try {
            for (int count = 1; !backlog.isEmpty() && !held && spentEpoch != worker.epoch(); count++) {
                window.consumed(window.format().sizeOf(backlog.remove(message)));
                handler.onMessage(endpoint, message);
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
        } else if (!held) {
            endpoint.schedule();
        }
    }

    void discard() {
        backlog.clear();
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
            int length = lengthAt(format, buffer, at, header);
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
            int length = lengthAt(format, buffer, at, header + (at - from) * format.stampScale());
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
    private static int lengthAt(RecordFormat format, MemorySegment buffer, long address, long header) {
        long word = RecordMemory.getLong(buffer, address);
        VarHandle.acquireFence();
        // Any other bit that differs ends up above the length, so one comparison checks the header and the limit.
        long length = Long.rotateRight(word ^ header, format.lengthShift());
        return Long.compareUnsigned(length, MessageLink.MAX_MESSAGE_SIZE) <= 0 ? (int) length : -1;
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
