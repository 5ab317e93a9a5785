package dev.verbena.ofi.transport;

/// The tag of a message to a shared endpoint, in the 48 bits that `cxi` has.
///
/// From the top: 25 random bits, which tell a link from earlier ones; the link's number; the end flag; and the low
/// bits of the packet's place in its stream.
final class Tags {
    static final long ALL = (1L << 48) - 1;
    static final int MOST_LINKS = 1 << 14;

    /// The sender has no read or write in flight, and will start none.
    static final long END = 1 << 8;

    static final int SEQUENCE = 0xFF;
    static final long LINK = ALL & ~END & ~SEQUENCE;

    private static final int NUMBER_SHIFT = 9;
    private static final long NUMBER = (MOST_LINKS - 1L) << NUMBER_SHIFT;

    private Tags() {}

    static long of(int number, long random) {
        return (random & LINK & ~NUMBER) | (long) number << NUMBER_SHIFT;
    }

    static int numberOf(long tag) {
        return (int) ((tag & NUMBER) >>> NUMBER_SHIFT);
    }
}
