package dev.verbena.core.rma;

import dev.verbena.spi.Encoder;

/// The kinds of `Frames.STAGING`, by which a peer moves GPU memory that its link cannot reach.
///
/// The owner lends it a window of pinned host memory, which the link can reach. To read, the peer has a chunk
/// copied into a slot of the window and then reads the slot. To write, it writes the slot and then has it copied
/// out.
final class StagingFrames {
    static final int OPEN = 0;

    /// Answers [#OPEN], with a key.
    static final int WINDOW = 1;

    /// Answers [#OPEN], with a text.
    static final int NO_WINDOW = 2;

    static final int CLOSE = 3;

    /// The argument is the slot. The body has the kind, the share's secret, the offset, the length or an atomic's
    /// operand, and the expected word.
    static final int REQUEST = 4;

    /// The argument is the slot. The body has a `Verdict` and what an atomic found.
    static final int REPLY = 5;

    /// In place of a [#REPLY], with a text.
    static final int GPU_FAILED = 6;

    private StagingFrames() {}

    static Encoder of(int kind) {
        return new Encoder().int8(kind);
    }
}
