package dev.verbena.mlx5;

import java.util.Objects;

/// A field of a firmware command or reply, as `mlx5_ifc.h` lays it out. Immutable.
///
/// @param offset in bits, from the most significant bit of the first byte
/// @param width in bits
public record MailboxField(int offset, int width) {
    public MailboxField {
        if (offset < 0 || width < 1) {
            throw new IllegalArgumentException("a field needs an offset that is not negative, and a positive width");
        }
    }

    /// Returns this field of a structure that is itself a field.
    public MailboxField in(MailboxField structure) {
        Objects.checkFromIndexSize(offset, width, structure.width);
        return new MailboxField(Math.addExact(structure.offset, offset), width);
    }
}
