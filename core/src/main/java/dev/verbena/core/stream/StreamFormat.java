package dev.verbena.core.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.verbena.Message;
import java.nio.ByteBuffer;

/// How one direction of a byte stream lies in messages: a greeting, then the bytes, then an empty one for its end.
final class StreamFormat {
    /// Every transport of every release carries this much.
    static final int LONGEST_MESSAGE = 64 << 10;

    /// The first release had the stream only for Netty.
    private static final byte[] MAGIC = "NETTY".getBytes(US_ASCII);

    private static final byte VERSION = 1;

    private StreamFormat() {}

    /// Returns the magic and the newest version that this release speaks.
    static byte[] greeting() {
        return ByteBuffer.allocate(MAGIC.length + 1).put(MAGIC).put(VERSION).array();
    }

    static boolean isGreeting(Message message) {
        boolean matches = message.length() > MAGIC.length && message.getByte(MAGIC.length) >= 1;
        for (int i = 0; matches && i < MAGIC.length; i++) {
            matches = message.getByte(i) == MAGIC[i];
        }
        return matches;
    }
}
