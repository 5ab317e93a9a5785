package dev.verbena.verbs.internal;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_INLINE;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.RawMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// A request of a batch, already checked. It is reused, and lives on the Java heap, where filling it costs least.
///
/// A receive has only a token and buffers. Opcodes and flags are libibverbs's.
public final class Request {
    /// A provider that copies whole units may read this far past inline data.
    public static final int OVERREAD = 64;

    public long token;
    public int opcode;
    public int flags;
    public int immediate;

    /// For a datagram, the address handle, the queue key and the queue pair's number.
    public long remoteAddress;

    public int remoteKey;
    public int remoteNumber;

    /// An atomic's addend or expected word, and then its replacement.
    public long operand;

    public long replacement;

    /// With `IBV_SEND_INLINE` there is one, whose address is this request's own room for inline data.
    public int buffers;

    /// What the provider reads as it posts, and so must not be destroyed meanwhile.
    public @Nullable Lifetime needed;

    // Most requests have one buffer, so the first is spared the array.
    private long firstAddress;
    private long firstSizeAndKey;
    private final long[] further;

    public Request(int mostBuffers) {
        further = new long[2 * (mostBuffers - 1)];
    }

    /// Returns a request that shares nothing with this one. Its inline data lasts while it is reachable.
    public Request copy(NativeBlocks blocks) {
        Request copy = new Request(Math.max(1, buffers));
        copy.opcode = opcode;
        copy.flags = flags;
        copy.immediate = immediate;
        copy.remoteAddress = remoteAddress;
        copy.remoteKey = remoteKey;
        copy.remoteNumber = remoteNumber;
        copy.operand = operand;
        copy.replacement = replacement;
        copy.buffers = buffers;
        copy.needed = needed;
        copy.firstAddress = firstAddress;
        copy.firstSizeAndKey = firstSizeAndKey;
        System.arraycopy(further, 0, copy.further, 0, copy.further.length);
        if (isInline()) {
            MemorySegment data = blocks.allocateFor(copy, (long) inlineLength() + OVERREAD, 64);
            MemorySegment.copy(RawMemory.ALL, firstAddress, data, 0, inlineLength());
            copy.firstAddress = data.address();
        }
        return copy;
    }

    public boolean isInline() {
        return (flags & IBV_SEND_INLINE) != 0;
    }

    public void setBuffer(int index, long address, long length, int key) {
        long sizeAndKey = length << 32 | Integer.toUnsignedLong(key);
        if (index == 0) {
            firstAddress = address;
            firstSizeAndKey = sizeAndKey;
        } else {
            further[2 * index - 2] = address;
            further[2 * index - 1] = sizeAndKey;
        }
    }

    public long address(int index) {
        return index == 0 ? firstAddress : further[2 * index - 2];
    }

    /// Returns a buffer's length in the high half, and its key in the low half.
    public long sizeAndKey(int index) {
        return index == 0 ? firstSizeAndKey : further[2 * index - 1];
    }

    public int inlineLength() {
        return (int) (firstSizeAndKey >>> 32);
    }
}
