package dev.verbena.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;

/// Writes the fields of a control message or a key, little-endian. Not for the data path.
public final class Encoder {
    private static final int LONGEST_TEXT = 1000;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    public Encoder int8(int value) {
        out.write(value);
        return this;
    }

    public Encoder int16(int value) {
        return int8(value).int8(value >>> 8);
    }

    public Encoder int24(int value) {
        return int16(value).int8(value >>> 16);
    }

    public Encoder int32(int value) {
        return int16(value).int16(value >>> 16);
    }

    public Encoder int64(long value) {
        return int32((int) value).int32((int) (value >>> 32));
    }

    /// Writes a 16-bit length and then the bytes.
    public Encoder bytes(byte[] value) {
        if (value.length > 0xFFFF) {
            throw new IllegalArgumentException("a field of " + value.length + " bytes is too long");
        }
        int16(value.length);
        out.writeBytes(value);
        return this;
    }

    /// Writes text for people to read, shortened if it is very long.
    public Encoder text(String value) {
        return bytes(value.substring(0, Math.min(value.length(), LONGEST_TEXT)).getBytes(UTF_8));
    }

    public byte[] toBytes() {
        return out.toByteArray();
    }
}
