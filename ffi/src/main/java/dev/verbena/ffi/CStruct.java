package dev.verbena.ffi;

/// Lays out a C struct's members in order, with C's natural alignment.
///
/// A binding declares one class for each struct, under the struct's C name, with one constant for
/// each member that it uses, under the member's C name. `SIZE` is the struct's exact size, and `ROOM`
/// is enough for it in every supported version. `PREFIX` is the size of the members declared, and
/// `ANCHOR` marks the member that offsets are fixed to, in a struct that grows at its front. The tests
/// have the C compiler check all of these.
public final class CStruct {
    private int end;
    private int alignment = 1;

    public CField int8() {
        return field(1);
    }

    public CField int16() {
        return field(2);
    }

    public CField int32() {
        return field(4);
    }

    public CField int64() {
        return field(8);
    }

    public CField pointer() {
        return field(8);
    }

    /// Adds a function pointer, given as `int (struct fid *)`.
    public CMethod method(String prototype) {
        return new CMethod(pointer(), Prototype.parse(prototype));
    }

    public CBytes bytes(int length, int alignedTo) {
        return new CBytes(place(length, alignedTo), length);
    }

    /// Passes over members that the binding does not use.
    public CStruct skip(int count, int width) {
        place(count * width, width);
        return this;
    }

    /// Goes back to a member, to lay out the next arm of a union. The longest arm must come last.
    public CStruct overlay(CField first) {
        end = first.offset();
        return this;
    }

    public int size() {
        return alignUp(end, alignment);
    }

    private CField field(int width) {
        return new CField(place(width, width), width);
    }

    private int place(int length, int alignedTo) {
        int offset = alignUp(end, alignedTo);
        end = offset + length;
        alignment = Math.max(alignment, alignedTo);
        return offset;
    }

    private static int alignUp(int value, int to) {
        return Math.ceilDiv(value, to) * to;
    }
}
