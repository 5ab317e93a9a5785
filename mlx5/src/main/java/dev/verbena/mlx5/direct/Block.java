package dev.verbena.mlx5.direct;

import dev.verbena.ffi.RawMemory;

/// A finished send entry of one block, with a counter of 0, as the eight words that memory holds.
record Block(long w0, long w1, long w2, long w3, long w4, long w5, long w6, long w7) {
    static Block at(long address) {
        return new Block(
                RawMemory.getLong(address),
                RawMemory.getLong(address + 8),
                RawMemory.getLong(address + 16),
                RawMemory.getLong(address + 24),
                RawMemory.getLong(address + 32),
                RawMemory.getLong(address + 40),
                RawMemory.getLong(address + 48),
                RawMemory.getLong(address + 56));
    }

    /// Returns the first word with a counter in it. No other word differs from post to post.
    long firstWord(int counter) {
        return w0 | Integer.reverseBytes((counter & 0xFFFF) << 8);
    }

    /// Stores it to a ring or a register, in order.
    void writeTo(long line, long first) {
        Ring.toRegister(line, first);
        Ring.toRegister(line + 8, w1);
        Ring.toRegister(line + 16, w2);
        Ring.toRegister(line + 24, w3);
        Ring.toRegister(line + 32, w4);
        Ring.toRegister(line + 40, w5);
        Ring.toRegister(line + 48, w6);
        Ring.toRegister(line + 56, w7);
    }
}
