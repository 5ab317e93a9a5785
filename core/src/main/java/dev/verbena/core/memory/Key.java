package dev.verbena.core.memory;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/// What a share's key says. Peers can alter it, so the owner checks every access again.
///
/// @param secret names the share to its owner, and cannot be guessed
/// @param aligned whether the range starts on an 8-byte boundary, as atomics need
/// @param descriptors by device number, for the devices that were open when the range was shared
public record Key(
        long fabric, long secret, long size, Access access, boolean aligned, Map<Integer, byte[]> descriptors) {
    private static final int VERSION = 1;
    private static final int WRITABLE = 1;
    private static final int ALIGNED = 2;

    public byte[] encode() {
        Encoder out = new Encoder()
                .int8(VERSION)
                .int8((access == Access.READ_WRITE ? WRITABLE : 0) | (aligned ? ALIGNED : 0))
                .int64(fabric)
                .int64(secret)
                .int64(size)
                .int16(descriptors.size());
        descriptors.forEach((device, descriptor) -> out.int16(device).bytes(descriptor));
        byte[] body = out.toBytes();
        return out.int32(checksum(body, body.length)).toBytes();
    }

    /// Parses a key.
    ///
    /// @throws TransportException of kind `ACCESS` if it is not one
    public static Key decode(byte[] bytes) {
        int body = bytes.length - Integer.BYTES;
        if (body < 1 || new Decoder(Arrays.copyOfRange(bytes, body, bytes.length)).int32() != checksum(bytes, body)) {
            throw damaged(null);
        }
        Decoder in = new Decoder(Arrays.copyOf(bytes, body));
        int version = in.int8();
        if (version != VERSION) {
            throw new TransportException(
                    TransportException.Kind.ACCESS,
                    "the key has format " + version + " and this release reads only " + VERSION + "; upgrade Verbena");
        }
        try {
            int flags = in.int8();
            long fabric = in.int64();
            long secret = in.int64();
            long size = in.int64();
            if (size < 1) {
                throw damaged(null);
            }
            Map<Integer, byte[]> descriptors = new HashMap<>();
            for (int left = in.int16(); left > 0; left--) {
                descriptors.put(in.int16(), in.bytes());
            }
            Access access = (flags & WRITABLE) != 0 ? Access.READ_WRITE : Access.READ;
            return new Key(fabric, secret, size, access, (flags & ALIGNED) != 0, descriptors);
        } catch (TransportException truncated) {
            throw damaged(truncated);
        }
    }

    private static TransportException damaged(@Nullable Throwable cause) {
        return new TransportException(
                TransportException.Kind.ACCESS,
                "these bytes are not a whole key; pass on exactly what Share.key() returned",
                cause);
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
