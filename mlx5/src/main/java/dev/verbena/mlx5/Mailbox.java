package dev.verbena.mlx5;

import dev.verbena.mlx5.Ifc.query_hca_cap_in;
import dev.verbena.verbs.internal.Calls;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;

/// A firmware command or its reply: big-endian fields that start as zero. [Ifc] names them. Belongs to one
/// thread.
public final class Mailbox {
    private final byte[] bytes;
    private final int start;
    private final int size;

    private Mailbox(byte[] bytes, int start, int size) {
        this.bytes = bytes;
        this.start = start;
        this.size = size;
    }

    /// Takes a size in bytes.
    public static Mailbox of(int size) {
        return new Mailbox(new byte[Calls.inRange("a mailbox's size", size, 0, 1 << 24)], 0, size);
    }

    /// Copies the bytes.
    public static Mailbox of(byte[] bytes) {
        return new Mailbox(bytes.clone(), 0, bytes.length);
    }

    /// Begins a command of a size in bytes.
    public static Mailbox command(int opcode, int size) {
        return of(size).set(query_hca_cap_in.opcode, opcode);
    }

    public int size() {
        return size;
    }

    /// Reads a field of up to 64 bits.
    public long get(MailboxField field) {
        long value = 0;
        for (int bit = numberAt(field), end = bit + field.width(); bit < end; bit++) {
            value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
        }
        return value;
    }

    /// Writes a field of up to 64 bits. One of 32 bits takes a negative `int` too.
    ///
    /// @throws IllegalArgumentException if the value does not fit
    public Mailbox set(MailboxField field, long value) {
        int first = numberAt(field);
        int width = field.width();
        if (width < Long.SIZE && value >>> width != 0 && !(width == Integer.SIZE && value == (int) value)) {
            throw new IllegalArgumentException(value + " does not fit a field of " + width + " bits");
        }
        for (int i = 0; i < width; i++) {
            int bit = first + width - 1 - i;
            int mask = 0x80 >> bit % 8;
            bytes[bit / 8] = (byte) ((value >>> i & 1) != 0 ? bytes[bit / 8] | mask : bytes[bit / 8] & ~mask);
        }
        return this;
    }

    /// Reads a field of whole bytes.
    public byte[] getBytes(MailboxField field) {
        return part(field).toBytes();
    }

    /// Writes a field of whole bytes, such as a GID.
    public Mailbox setBytes(MailboxField field, byte[] value) {
        Mailbox part = part(field);
        if (value.length != part.size) {
            throw new IllegalArgumentException("this field has " + part.size + " bytes, not " + value.length);
        }
        System.arraycopy(value, 0, bytes, part.start, part.size);
        return this;
    }

    /// Returns a view of a nested structure, whose fields count from its own start.
    public Mailbox part(MailboxField structure) {
        if (structure.offset() % 8 != 0 || structure.width() % 8 != 0) {
            throw new IllegalArgumentException(structure + " is not made of whole bytes");
        }
        return new Mailbox(bytes, firstBitOf(structure) / 8, structure.width() / 8);
    }

    public byte[] toBytes() {
        return Arrays.copyOfRange(bytes, start, start + size);
    }

    @Override
    public String toString() {
        return HexFormat.of().formatHex(bytes, start, start + size);
    }

    private int numberAt(MailboxField field) {
        Calls.inRange("a number's width", field.width(), 1, Long.SIZE);
        return firstBitOf(field);
    }

    private int firstBitOf(MailboxField field) {
        Objects.checkFromIndexSize(field.offset(), field.width(), 8L * size);
        return 8 * start + field.offset();
    }
}
