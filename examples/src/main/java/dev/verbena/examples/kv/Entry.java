package dev.verbena.examples.kv;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/// A key and its value, and their form in a slot: a checksum, two lengths of a byte each, the key and the value.
record Entry(String key, String value) {
    static final int SLOT_SIZE = 256;

    private static final int HEADER_SIZE = Integer.BYTES + 2;
    private static final int MAX_TEXT_SIZE = SLOT_SIZE - HEADER_SIZE;
    private static final byte[] VACANT = new byte[SLOT_SIZE];

    byte[] encode() {
        byte[] keyBytes = key.getBytes(UTF_8);
        byte[] valueBytes = value.getBytes(UTF_8);
        int textSize = keyBytes.length + valueBytes.length;
        if (textSize > MAX_TEXT_SIZE) {
            throw new IllegalArgumentException(
                    "the key and value take " + textSize + " bytes, but a slot holds " + MAX_TEXT_SIZE);
        }
        ByteBuffer slot = ByteBuffer.allocate(SLOT_SIZE).position(Integer.BYTES);
        slot.put((byte) keyBytes.length).put((byte) valueBytes.length);
        slot.put(keyBytes).put(valueBytes);
        return slot.putInt(0, checksum(slot.array())).array();
    }

    /// Returns the entry in a slot, or null if the checksum is wrong, as it is when a read overlaps a write.
    static @Nullable Entry decode(byte[] slot) {
        ByteBuffer header = ByteBuffer.wrap(slot);
        if (slot.length != SLOT_SIZE || header.getInt() != checksum(slot)) {
            return null;
        }
        int keySize = Byte.toUnsignedInt(header.get());
        int valueSize = Byte.toUnsignedInt(header.get());
        return new Entry(
                new String(slot, HEADER_SIZE, keySize, UTF_8),
                new String(slot, HEADER_SIZE + keySize, valueSize, UTF_8));
    }

    static boolean isVacant(byte[] slot) {
        return Arrays.equals(slot, VACANT);
    }

    private static int checksum(byte[] slot) {
        CRC32C crc = new CRC32C();
        crc.update(slot, Integer.BYTES, SLOT_SIZE - Integer.BYTES);
        return (int) crc.getValue();
    }
}
