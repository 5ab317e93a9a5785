package dev.verbena.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.verbena.TransportException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/// Reads what an [Encoder] wrote. Bytes left over are ignored, so later versions can add fields.
///
/// Running out of bytes throws a [TransportException] of kind `PROTOCOL`.
public final class Decoder {
    private final ByteBuffer in;

    public Decoder(byte[] bytes) {
        in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /// Returns whether bytes are left, as for a field that an older release does not send.
    public boolean hasMore() {
        return in.hasRemaining();
    }

    public int int8() {
        return Byte.toUnsignedInt(need(1).get());
    }

    public int int16() {
        return Short.toUnsignedInt(need(2).getShort());
    }

    public int int24() {
        return int16() | int8() << 16;
    }

    public int int32() {
        return need(4).getInt();
    }

    public long int64() {
        return need(8).getLong();
    }

    public byte[] bytes() {
        byte[] value = new byte[int16()];
        need(value.length).get(value);
        return value;
    }

    /// Reads text, with control codes replaced, since it may end up on a terminal or in a log.
    public String text() {
        return new String(bytes(), UTF_8).replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }

    private ByteBuffer need(int length) {
        if (in.remaining() < length) {
            throw new TransportException(TransportException.Kind.PROTOCOL, "the peer sent a truncated control message");
        }
        return in;
    }
}
