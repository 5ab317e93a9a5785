package dev.verbena.spi;

/// How messages lie in a buffer: each is an 8-byte header word, its bytes, and padding up to a unit.
///
/// Transports differ only in these numbers, so one piece of machine code writes for all of them, and one reads.
///
/// @param unit a power of two, to which each record's size is rounded up
/// @param lengthShift where the message's length lies in the header
/// @param stampScale what each byte of a record adds to the next header. It is 0 unless the reader watches the
///     buffer while it is written, and so needs a stamp to tell a new header from old bytes.
public record RecordFormat(int unit, int lengthShift, long stampScale) {
    public static final int HEADER_SIZE = Long.BYTES;

    /// The frames of a socket, and the records of a packet: a type byte, and then the length.
    public static final RecordFormat FRAMES = new RecordFormat(1, 8, 0);

    /// Returns the room that a message takes, which is also its cost in credit.
    public int sizeOf(int length) {
        return (HEADER_SIZE - 1 + length + unit) & -unit;
    }
}
