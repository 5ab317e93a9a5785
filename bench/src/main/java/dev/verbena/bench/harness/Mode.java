package dev.verbena.bench.harness;

import java.util.Locale;

/// What the two ends of a program do, and what one operation is.
public enum Mode {
    /// A message and its echo.
    PINGPONG,
    /// A message one way, sent by a call of its own. The last of a round is answered.
    STREAM,
    /// A stream whose sender hands over many messages at once.
    BATCH,
    /// A read of the server's memory.
    READ,
    /// A write to the server's memory.
    WRITE,
    /// Queuing a send and its wait on a GPU's stream. Only the caller's time counts.
    QUEUE,
    /// A ping-pong on any of several connections, which have more threads than there are cores.
    BUSY,
    /// A nanosecond of waiting.
    SLEEP;

    /// Returns the mode's name on command lines.
    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
