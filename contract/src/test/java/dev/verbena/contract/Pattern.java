package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import java.util.zip.CRC32C;

/// Bytes that depend on a seed and on their place, so that a misplaced one shows.
final class Pattern {
    private Pattern() {}

    static byte[] of(long seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    static void fill(MemorySegment memory, long seed) {
        memory.copyFrom(MemorySegment.ofArray(of(seed, (int) memory.byteSize())));
    }

    static long checksum(MemorySegment memory) {
        CRC32C crc = new CRC32C();
        crc.update(memory.toArray(JAVA_BYTE));
        return crc.getValue();
    }

    /// Returns the message with a number in a stream. Sizes vary, across every transport's thresholds.
    static byte[] numbered(long number, int largest) {
        int length = number % 3 == 0 ? (int) (number * 7919 % largest) : (int) (number % 200 % largest);
        byte[] message = of(number, 1 + length);
        message[0] = (byte) Peer.NUMBERED;
        return message;
    }

    /// Zeroes whole pages, last first, so as to cross any copy that is under way.
    static void eraseFromTheEnd(MemorySegment memory) {
        for (long page = memory.byteSize() - 4096; page >= 0; page -= 4096) {
            memory.asSlice(page, 4096).fill((byte) 0);
        }
    }
}
