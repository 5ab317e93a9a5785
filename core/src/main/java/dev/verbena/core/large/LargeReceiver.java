package dev.verbena.core.large;

import static dev.verbena.core.large.LargeFormat.FIRST_RECORD;
import static dev.verbena.core.large.LargeFormat.HEADER_SIZE;
import static dev.verbena.core.large.LargeFormat.LARGEST_SMALL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import dev.verbena.Message;
import dev.verbena.RemoteRegion;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.rma.RemoteMemory;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.ffi.Lifetime;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Puts an endpoint's large messages together, one at a time.
///
/// Its own memory grows in steps, each a few times what has come, so a peer gains nothing by claiming a length.
public final class LargeReceiver {
    private static final int FIRST_STEP = 256 << 10;
    private static final int GROWTH = 4;

    private enum State {
        IDLE,
        /// The handler has been told, and the first record has yet to be taken.
        ANNOUNCED,
        TAKING_RECORDS,
        READING,
        WHOLE
    }

    private final DefaultWorker worker;
    private final RemoteMemory memory;
    private final EndpointCounters counters;
    private final SpareRegions spares;
    private State state = State.IDLE;
    private int length;
    private int arrived;

    /// Where the message goes: the spare's region, or else the user's, which is on loan.
    private @Nullable LocalRegion target;

    private long offset;
    private SpareRegions.@Nullable Spare spare;
    private @Nullable Lifetime loan;
    private @Nullable RemoteRegion source;
    private int beingRead;

    public LargeReceiver(DefaultWorker worker, RemoteMemory memory, EndpointCounters counters) {
        this.worker = worker;
        this.memory = memory;
        this.counters = counters;
        spares = new SpareRegions(worker);
    }

    public boolean isIdle() {
        return state == State.IDLE;
    }

    public boolean isWhole() {
        return state == State.WHOLE;
    }

    public boolean isReading() {
        return state == State.READING;
    }

    /// Returns whether the next record must wait, because it belongs to a later message.
    public boolean holdsUpRecords() {
        return state == State.READING || state == State.WHOLE;
    }

    /// Looks at a first record, and returns the message's length.
    public int announce(Message record) {
        int claimed = record.length() == FIRST_RECORD ? record.getInt(0) : 0;
        if (claimed <= LARGEST_SMALL || claimed > worker.settings.maxMessageSize()) {
            throw Frames.violation("a message of " + claimed + " bytes, which is not what its limit allows");
        }
        length = claimed;
        arrived = 0;
        state = State.ANNOUNCED;
        return length;
    }

    public void receiveInto(LocalRegion region, long at) {
        if (state != State.ANNOUNCED || loan != null) {
            throw new IllegalStateException("no message waits for a region; call receiveInto once, in onLargeMessage");
        }
        region.checkOperand(worker.shares, true);
        Objects.checkFromIndexSize(at, length, region.segment().byteSize());
        loan = region.lend(worker.lifetime, at, length);
        target = region;
        offset = at;
    }

    /// Takes the first record, or a later one.
    public void take(Message record) {
        int skipped = state == State.ANNOUNCED ? HEADER_SIZE + open(record) : 0;
        int count = record.length() - skipped;
        if (count < 1 || count > length - arrived) {
            throw Frames.violation("more of a message than it announced");
        }
        counters.extraRecordsReceived++;
        counters.extraBytesReceived += record.length();
        record.copyTo(skipped, withRoomFor(count).segment(), offset + arrived, count);
        arrived += count;
        state = arrived == length ? State.WHOLE : source == null ? State.TAKING_RECORDS : State.READING;
    }

    /// Starts the next read, unless one is under way or there is no room for it.
    public void read() {
        if (state == State.READING && beingRead == 0) {
            LocalRegion region = withRoomFor(1);
            beingRead = (int) Math.min(length, region.size() - offset) - arrived;
            if (!memory.readForMessage(region, offset + arrived, requireNonNull(source), arrived, beingRead)) {
                beingRead = 0;
            }
        }
    }

    /// Ends a read that succeeded, and returns whether it was the last.
    public boolean onRead() {
        arrived += beingRead;
        beingRead = 0;
        state = arrived == length ? State.WHOLE : state;
        return state == State.WHOLE;
    }

    /// Returns the whole message, which stays until [#finish].
    public MemorySegment whole() {
        counters.extraRecordsReceived--;
        counters.extraBytesReceived -= length;
        LocalRegion region = requireNonNull(target);
        if (loan != null) {
            region.endLoanOfRange(offset, length);
        }
        state = State.IDLE;
        return region.segment().asSlice(offset, length).asReadOnly();
    }

    /// Lets go of the current message's memory.
    public void finish() {
        if (loan != null && state != State.IDLE) {
            requireNonNull(target).endLoanOfRange(offset, length);
        }
        state = State.IDLE;
        if (loan != null) {
            loan.release();
        }
        if (spare != null) {
            spares.give(spare);
        }
        if (source != null) {
            source.close();
        }
        loan = null;
        spare = null;
        source = null;
        target = null;
        offset = 0;
    }

    public void close() {
        finish();
        spares.close();
    }

    /// Opens the first record's key if it has one, and returns its length.
    private int open(Message record) {
        int keyLength = record.getInt(Integer.BYTES);
        if (keyLength < 0 || keyLength >= LARGEST_SMALL) {
            throw Frames.violation("a message with a key of " + keyLength + " bytes");
        }
        if (keyLength > 0) {
            source =
                    memory.open(record.segment().asSlice(HEADER_SIZE, keyLength).toArray(JAVA_BYTE));
            if (source.size() < length) {
                throw Frames.violation("a message that is longer than its share");
            }
        }
        return keyLength;
    }

    private LocalRegion withRoomFor(int count) {
        if (target == null || (spare != null && target.size() - arrived < count)) {
            SpareRegions.Spare larger = spares.take(Math.min(length, Math.max(FIRST_STEP, (long) GROWTH * arrived)));
            if (spare != null) {
                MemorySegment.copy(spare.region.segment(), 0, larger.region.segment(), 0, arrived);
                spare.region.close();
            }
            spare = larger;
            target = larger.region;
        }
        return target;
    }
}
