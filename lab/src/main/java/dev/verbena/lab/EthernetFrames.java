package dev.verbena.lab;

import java.nio.ByteBuffer;
import java.util.HexFormat;

/// Builds frames from 02:00:00:00:00:01 and 10.1.2.3, port 1000, to 02:00:00:00:00:02 and 10.9.8.7. Checksums are 0.
public final class EthernetFrames {
    public static final int IP = 14;
    public static final int PORTS = IP + 20;

    private EthernetFrames() {}

    public static byte[] udp(int port, int size) {
        return ipv4(17, port, size).putShort((short) (size - PORTS)).array();
    }

    public static byte[] tcp(int port, int size) {
        return ipv4(6, port, size).put(PORTS + 12, (byte) 0x50).array();
    }

    private static ByteBuffer ipv4(int protocol, int port, int size) {
        return ByteBuffer.allocate(size)
                .put(HexFormat.of().parseHex("020000000002" + "020000000001" + "0800" + "4500"))
                .putShort((short) (size - IP))
                .putInt(0)
                .put(new byte[] {64, (byte) protocol, 0, 0, 10, 1, 2, 3, 10, 9, 8, 7})
                .putShort((short) 1000)
                .putShort((short) port);
    }
}
