package dev.verbena.netty;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;

/// How one direction of a byte stream lies in messages: a greeting, then the bytes, then an empty one for its end.
final class StreamFormat {
    /// Every transport carries this much, and Netty reads no more at a time by default.
    static final int LONGEST_MESSAGE = 64 << 10;

    private static final byte[] MAGIC = "NETTY".getBytes(US_ASCII);
    private static final byte VERSION = 1;

    private StreamFormat() {}

    /// Returns the magic and the newest version that this release speaks.
    static MemorySegment greeting() {
        return MemorySegment.ofArray(
                ByteBuffer.allocate(MAGIC.length + 1).put(MAGIC).put(VERSION).array());
    }

    static boolean isGreeting(byte[] message) {
        return message.length > MAGIC.length
                && Arrays.equals(message, 0, MAGIC.length, MAGIC, 0, MAGIC.length)
                && message[MAGIC.length] >= 1;
    }
}
