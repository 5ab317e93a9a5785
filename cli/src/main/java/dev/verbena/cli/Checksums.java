package dev.verbena.cli;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import java.util.zip.CRC32C;

/// CRC-32C of memory, and test bytes to take it of.
public final class Checksums {
    private Checksums() {}

    public static long of(MemorySegment memory) {
        CRC32C crc = new CRC32C();
        crc.update(memory.asByteBuffer());
        return crc.getValue();
    }

    public static void fill(MemorySegment memory, long seed) {
        byte[] bytes = new byte[(int) Math.min(memory.byteSize(), 1 << 16)];
        SplittableRandom random = new SplittableRandom(seed);
        for (long at = 0; at < memory.byteSize(); at += bytes.length) {
            random.nextBytes(bytes);
            MemorySegment.copy(bytes, 0, memory, JAVA_BYTE, at, (int) Math.min(bytes.length, memory.byteSize() - at));
        }
    }
}
