package dev.verbena.cuda.internal;

import java.util.Arrays;

/// A range of a GPU's addresses, and the mappings that it lies in. Immutable.
///
/// CUDA checks a copy against one allocation, so a copy that spans several is made in parts.
final class Extent {
    /// The default stream.
    private static final long LEGACY = 0;

    final Context context;
    final long address;
    final long size;

    /// The offsets at which a further mapping begins, in order.
    private final long[] seams;

    Extent(Context context, long address, long size, long... seams) {
        this.context = context;
        this.address = address;
        this.size = size;
        this.seams = seams;
    }

    /// Returns how much of a range lies in its first mapping.
    long firstPart(long offset, long length) {
        int found = Arrays.binarySearch(seams, offset + 1);
        int next = found < 0 ? -found - 1 : found;
        return next == seams.length ? length : Math.min(length, seams[next] - offset);
    }

    /// Queues a copy between this and an address that lies in one mapping.
    void copy(Context of, long stream, long offset, long other, long length, boolean inward) {
        for (long done = 0, part; done < length; done += part) {
            part = firstPart(offset + done, length - done);
            long here = address + offset + done;
            FastCalls.copy(of.handle, inward ? here : other + done, inward ? other + done : here, part, stream);
        }
    }

    void fill(Context of, long stream, long offset, long length, byte value) {
        for (long done = 0, part; done < length; done += part) {
            part = firstPart(offset + done, length - done);
            FastCalls.fill(of.handle, address + offset + done, value, part, stream);
        }
    }

    /// Copies on the default stream.
    void copyAndWait(long offset, long other, long length, boolean inward) {
        copy(context, LEGACY, offset, other, length, inward);
        FastCalls.awaitStream(context.handle, LEGACY);
    }

    void fillAndWait(long offset, long length, byte value) {
        fill(context, LEGACY, offset, length, value);
        FastCalls.awaitStream(context.handle, LEGACY);
    }
}
