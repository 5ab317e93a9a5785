package dev.verbena.verbs;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/// A port's 128-bit global address. On RoCE it is an IP address. Immutable.
public record Gid(long high, long low) {
    public static Gid of(byte[] bytes) {
        if (bytes.length != 16) {
            throw new IllegalArgumentException("a GID has 16 bytes, not " + bytes.length);
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return new Gid(in.getLong(), in.getLong());
    }

    /// Returns the GID that RoCE gives an IP address.
    public static Gid of(InetAddress address) {
        byte[] bytes = address.getAddress();
        return bytes.length == 16
                ? of(bytes)
                : new Gid(
                        0,
                        0xFFFFL << 32
                                | Integer.toUnsignedLong(ByteBuffer.wrap(bytes).getInt()));
    }

    public byte[] toBytes() {
        return ByteBuffer.allocate(16).putLong(high).putLong(low).array();
    }

    public boolean isIpv4() {
        return high == 0 && low >>> 32 == 0xFFFF;
    }

    public boolean isLinkLocal() {
        return high >>> 54 == 0xFE80 >>> 6;
    }

    @Override
    public String toString() {
        try {
            return InetAddress.getByAddress(toBytes()).getHostAddress();
        } catch (UnknownHostException wrongLength) {
            throw new AssertionError(wrongLength);
        }
    }
}
