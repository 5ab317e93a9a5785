package dev.verbena.core.blocking;

import dev.verbena.Endpoint;
import dev.verbena.Message;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/// The 16 bytes before a request or a reply: a mark, and then its kind with the call's number above.
///
/// A plain message has none, so that a peer with a handler can read it. One that begins with the mark gets one too.
final class Envelope {
    static final int SIZE = 2 * Long.BYTES;
    static final int PLAIN = 0;
    static final int REQUEST = 1;
    static final int REPLY = 2;

    /// A reply whose body is the text of a failure.
    static final int FAILURE = 3;

    private static final long MARK = 0xC152_414E_4252_56F9L;
    private static final ValueLayout.OfLong WORD = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    private Envelope() {}

    static boolean isOn(Message message) {
        return message.length() >= SIZE && message.getLong(0) == MARK;
    }

    static boolean isNeededFor(MemorySegment plain) {
        return plain.byteSize() >= SIZE && plain.get(WORD, 0) == MARK;
    }

    static int kindOf(Message message) {
        return (int) message.getLong(Long.BYTES) & 0xFF;
    }

    static long numberOf(Message message) {
        return message.getLong(Long.BYTES) >>> 8;
    }

    static byte[] copyOf(Message message, int from) {
        byte[] body = new byte[message.length() - from];
        message.copyTo(from, MemorySegment.ofArray(body), 0, body.length);
        return body;
    }

    static boolean send(Endpoint endpoint, int kind, long number, MemorySegment body) {
        MemorySegment header = MemorySegment.ofArray(new byte[SIZE]);
        header.set(WORD, 0, MARK);
        header.set(WORD, Long.BYTES, number << 8 | kind);
        return endpoint.send(header, 0, SIZE, body, 0, (int) body.byteSize());
    }
}
