package dev.verbena.ffi;

/// A member of a C struct that is an array or another struct.
///
/// @param length 0 for a flexible array
public record CBytes(int offset, int length) {
    /// Returns the member's address in the struct at an address.
    public long in(long struct) {
        return struct + offset;
    }
}
