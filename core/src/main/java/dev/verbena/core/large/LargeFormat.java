package dev.verbena.core.large;

import dev.verbena.spi.MessageLink;

/// How a message travels that is too large for one record.
///
/// Its first record has a length that no small message can have, which keeps it in order with them at no cost to
/// them. That record holds the message's length, the length of a key, the key, and the message's first bytes. If
/// there is a key the receiver reads the rest, and answers over the socket. Otherwise the rest follows in further
/// records.
public final class LargeFormat {
    static final int HEADER_SIZE = 2 * Integer.BYTES;
    public static final int FIRST_RECORD = MessageLink.MAX_MESSAGE_SIZE;
    public static final int LARGEST_SMALL = FIRST_RECORD - HEADER_SIZE;

    private LargeFormat() {}
}
