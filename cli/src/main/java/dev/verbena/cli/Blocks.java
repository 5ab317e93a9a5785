package dev.verbena.cli;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/// The pieces in which a file is sent and compared.
public final class Blocks {
    public static final int SIZE = 1 << 20;

    /// Holes are made of whole pages.
    public static final int PAGE = 4096;

    private static final MemorySegment ZEROS = MemorySegment.ofArray(new byte[PAGE]);

    private Blocks() {}

    /// Fills a block from a file. Returns false if the file ends first.
    public static boolean read(FileChannel file, long position, MemorySegment block) throws IOException {
        for (ByteBuffer buffer = block.asByteBuffer(); buffer.hasRemaining(); ) {
            if (file.read(buffer, position + buffer.position()) < 0) {
                return false;
            }
        }
        return true;
    }

    /// Returns a block's SHA-256, or no bytes if it is all zeros. A CRC would let a changed block pass too often.
    public static byte[] digest(MemorySegment block) {
        if (nextPage(block, 0, false) == block.byteSize()) {
            return new byte[0];
        }
        try {
            MessageDigest sha = MessageDigest.getInstance("SHA-256");
            sha.update(block.asByteBuffer());
            return sha.digest();
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /// Returns the offset of the next page that is all zeros or, if `zero` is false, of the next that is not. If there
    /// is none, it returns the block's size.
    public static long nextPage(MemorySegment block, long from, boolean zero) {
        long at = from;
        while (at < block.byteSize() && isZeroPage(block, at) != zero) {
            at += PAGE;
        }
        return Math.min(at, block.byteSize());
    }

    /// Returns where the last page ends that is not all zeros.
    public static long endOfData(MemorySegment block) {
        long at = (block.byteSize() - 1) & -PAGE;
        while (at >= 0 && isZeroPage(block, at)) {
            at -= PAGE;
        }
        return Math.min(at + PAGE, block.byteSize());
    }

    private static boolean isZeroPage(MemorySegment block, long at) {
        long length = Math.min(PAGE, block.byteSize() - at);
        return MemorySegment.mismatch(block, at, at + length, ZEROS, 0, length) < 0;
    }
}
