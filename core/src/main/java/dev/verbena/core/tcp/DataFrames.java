package dev.verbena.core.tcp;

import dev.verbena.core.wire.Frames;

/// The frames of the `tcp` transport.
final class DataFrames {
    /// The argument of these three is the credit returned, in bytes.
    static final int MESSAGE = Frames.FIRST_DATA_TYPE;

    static final int MESSAGE_ON_LAST_CREDIT = 33;
    static final int CREDIT = 34;

    /// The argument of these four is the export's slot. A payload follows a write.
    static final int READ = 35;

    static final int WRITE = 36;
    static final int FETCH_AND_ADD = 37;
    static final int COMPARE_AND_SWAP = 38;

    /// A read's bytes follow. The argument is their number.
    static final int DATA = 39;

    /// Ends the oldest request. The argument is a [Verdict], and the body is an atomic's old word.
    static final int RESULT = 40;

    /// Bounds how long one transfer can hold up the messages behind it.
    static final int MAX_PIECE = 1 << 20;

    /// How many requests may be unanswered. A power of two.
    static final int MAX_REQUESTS = 128;

    private DataFrames() {}
}
