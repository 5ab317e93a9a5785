package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CU_EVENT_DISABLE_TIMING;

import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.Lifetime;
import java.util.ArrayList;
import java.util.List;

/// Keeps the memory that a stream's queued work uses from being freed under it. Thread-safe.
///
/// A loop over the same few buffers costs one look-up for each use. A stream that is never idle, and is given ever
/// new buffers, lets them go a batch at a time, behind an event.
final class StreamLoans {
    private static final int BATCH = 16;

    private final Context context;
    private final long stream;
    private List<Lifetime> recent = new ArrayList<>();

    /// What was last used before the event.
    private List<Lifetime> earlier = new ArrayList<>();

    private long event;
    private long uses;

    StreamLoans(Context context, long stream) {
        this.context = context;
        this.stream = stream;
    }

    /// Takes over a reference to each operand of work that has just been queued.
    synchronized void add(Lifetime first, Lifetime second) {
        uses++;
        keep(first);
        keep(second);
        if (!earlier.isEmpty() && FastCalls.isDone(context.handle, event)) {
            release(earlier);
        }
        if (earlier.isEmpty() && (recent.size() > BATCH || hasClosed())) {
            event = event != 0 ? event : context.get(Libcuda.cuEventCreate, CU_EVENT_DISABLE_TIMING);
            FastCalls.record(context.handle, event, stream);
            List<Lifetime> emptied = earlier;
            earlier = recent;
            recent = emptied;
        }
    }

    synchronized long uses() {
        return uses;
    }

    /// Notes that the stream has passed its first `count` uses. If that is all of them, all the memory is released.
    synchronized void passed(long count) {
        if (count == uses) {
            release(earlier);
            release(recent);
        }
    }

    synchronized void close() {
        if (!recent.isEmpty() || !earlier.isEmpty()) {
            context.cleanUp(Libcuda.cuStreamSynchronize, stream);
        }
        passed(uses);
        if (event != 0) {
            context.cleanUp(Libcuda.cuEventDestroy_v2, event);
        }
    }

    private void keep(Lifetime loan) {
        if (recent.size() <= BATCH && recent.contains(loan)) {
            loan.release();
        } else {
            recent.add(loan);
        }
    }

    /// Returns whether something waits only for the stream in order to be freed.
    private boolean hasClosed() {
        for (int i = 0; i < recent.size(); i++) {
            if (!recent.get(i).isOpen()) {
                return true;
            }
        }
        return false;
    }

    private static void release(List<Lifetime> loans) {
        while (!loans.isEmpty()) {
            loans.removeLast().release();
        }
    }
}
