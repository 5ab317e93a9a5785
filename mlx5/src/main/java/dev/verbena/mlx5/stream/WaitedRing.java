package dev.verbena.mlx5.stream;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_INVALID;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_OWNER_MASK;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.cuda.internal.StreamBatch;
import dev.verbena.ffi.RawMemory;
import dev.verbena.spi.GpuRange;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/// The completion ring of one queue, which a stream waits on. One thread queues waits and polls, and another may
/// [#release] the stream.
///
/// A stream waits for an entry's owner bit, which flips at each lap. So the device must not come round to an entry
/// before the stream has seen it. The processor therefore polls a mirror of the ring, and an entry that a wait covers
/// enters the mirror only once the stream has passed that wait. Until then its request keeps its place in the queue.
public final class WaitedRing {
    public static final int ENTRY_SIZE = 64;

    /// What [Layout#words] needs: the count that the stream stores, and a line for [#release].
    public static final int WORDS_SIZE = 2 * ENTRY_SIZE;

    /// The owner bit, in an entry's last four bytes as a little-endian GPU loads them.
    private static final int OWNER_BIT = MLX5_CQE_OWNER_MASK << 24;

    /// How far a poll looks for entries that no wait covers.
    private static final int LOOK_AHEAD = 32;

    /// Where a ring and its helpers lie. All but a ring on a GPU are in pinned host memory.
    ///
    /// @param gpu null if the ring is the host's
    /// @param ring the host's address, or an offset into the GPU's range
    /// @param toStream what to add to a host address to get the stream's
    public record Layout(int entries, @Nullable GpuRange gpu, long ring, long mirror, long words, long toStream) {}

    private final String name;
    private final Layout at;
    private final long ringForStream;

    /// How many requests the stream has been told to ring, and how many of those are signaled.
    private long rung;

    private long signaled;

    /// How many completions the user has asked to wait for.
    private long awaited;

    /// The count that the last queued wait stores when it is passed.
    private volatile long lastWait;

    private volatile long mirrored;

    /// Takes `send` or `receive`.
    public WaitedRing(String name, Layout at) {
        this.name = name;
        this.at = at;
        ringForStream = at.ring + (at.gpu == null ? at.toStream : at.gpu.address());
        RawMemory.ALL.asSlice(at.mirror, (long) at.entries * ENTRY_SIZE).fill(notReadyOn(0));
    }

    /// Takes the queue's counts, and returns whether any request is new.
    public boolean ring(long requests, long signaledRequests) {
        boolean news = requests != rung;
        rung = requests;
        signaled = signaledRequests;
        return news;
    }

    /// Counts further completions as awaited, and returns whether that needs an [#addWait].
    public boolean await(int count) {
        if (count < 0 || count > signaled - awaited) {
            throw new IllegalStateException("a wait for " + count + " " + name + "s would never end, since "
                    + (signaled - awaited) + " are rung, signaled and not yet awaited; post and ring them first");
        }
        awaited += count;
        if (count == 0 || awaited <= mirrored) {
            return false;
        }
        if (!isWaitedOn()) {
            // No wait is pending, so the stream will not store to its count. Bring the count up to date, because it has
            // only 32 bits and must not fall too far behind.
            RawMemory.setInt(at.words, (int) mirrored);
        }
        lastWait = awaited;
        return true;
    }

    /// Completions come in order, so one wait covers all that are awaited.
    public void addWait(StreamBatch batch) {
        long position = awaited - 1;
        long lastWord = ringForStream + offsetOf(position) + ENTRY_SIZE - Integer.BYTES;
        batch.awaitBit(lastWord, OWNER_BIT, ownerOf(position) != 0);
        batch.store32(at.words + at.toStream, (int) awaited);
    }

    /// Returns whether the stream has yet to pass some wait.
    public boolean isWaitedOn() {
        return progress() != (int) lastWait;
    }

    /// Returns a number that changes whenever the stream passes a wait.
    public int progress() {
        int count = RawMemory.getInt(at.words);
        VarHandle.acquireFence();
        return count;
    }

    /// Brings new entries into the mirror, whose earlier ones have all been taken. Returns whether there were any.
    public boolean refresh() {
        long from = mirrored;
        int ahead = (int) lastWait - progress();
        long passed = lastWait - ahead;
        long to = ahead > 0 ? passed : Math.min(rung, passed > from ? passed : from + LOOK_AHEAD);
        int count = (int) Math.min(to - from, at.entries - (from & (at.entries - 1)));
        if (count <= 0) {
            return false;
        }
        long offset = offsetOf(from);
        copy(offset, at.mirror + offset, (long) count * ENTRY_SIZE, false);
        int ready = 0;
        while (ready < count && isReady(lastByteOf(at.mirror + offsetOf(from + ready)), from)) {
            ready++;
        }
        for (int i = ready; i < count; i++) {
            RawMemory.ALL.set(JAVA_BYTE, at.mirror + offsetOf(from + i) + ENTRY_SIZE - 1, notReadyOn(from));
        }
        if (ready > 0 && from + ready > passed) {
            // The device may have been writing an entry as it was copied.
            copy(offset, at.mirror + offset, (long) ready * ENTRY_SIZE, false);
        }
        mirrored = from + ready;
        return ready > 0;
    }

    /// Lets the stream past every queued wait, without the device. An entry that it marks is still no completion.
    public void release() {
        long line = at.words + ENTRY_SIZE;
        long end = lastWait;
        for (long position = Math.max(mirrored, end - at.entries); isWaitedOn() && position < end; position++) {
            long last = offsetOf(position) + ENTRY_SIZE - 1;
            copy(last, line, 1, false);
            if (!isReady(RawMemory.ALL.get(JAVA_BYTE, line), position)) {
                RawMemory.ALL.set(JAVA_BYTE, line, (byte) (MLX5_CQE_INVALID << 4 | ownerOf(position)));
                copy(last, line, 1, true);
            }
        }
    }

    private void copy(long offset, long host, long length, boolean toRing) {
        GpuRange gpu = at.gpu;
        long ring = at.ring + offset;
        if (gpu == null) {
            MemorySegment.copy(RawMemory.ALL, toRing ? host : ring, RawMemory.ALL, toRing ? ring : host, length);
            VarHandle.fullFence();
            return;
        }
        GpuRange.Copy copy = toRing ? gpu.startWrite(ring, host, length) : gpu.startRead(ring, host, length);
        try {
            copy.await();
        } finally {
            copy.release();
        }
    }

    private long offsetOf(long position) {
        return (position & (at.entries - 1)) * ENTRY_SIZE;
    }

    private int ownerOf(long position) {
        return (position & at.entries) != 0 ? MLX5_CQE_OWNER_MASK : 0;
    }

    private boolean isReady(byte last, long position) {
        return (last & MLX5_CQE_OWNER_MASK) == ownerOf(position) && (last >> 4 & 0xF) != MLX5_CQE_INVALID;
    }

    private byte notReadyOn(long position) {
        return (byte) (MLX5_CQE_INVALID << 4 | (ownerOf(position) ^ MLX5_CQE_OWNER_MASK));
    }

    private static byte lastByteOf(long entry) {
        return RawMemory.ALL.get(JAVA_BYTE, entry + ENTRY_SIZE - 1);
    }
}
