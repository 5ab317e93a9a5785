package dev.verbena.core.tcp;

import dev.verbena.core.wire.FrameReader;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.spi.LinkOwner;
import java.lang.foreign.MemorySegment;

/// A connection that lends its socket to the `tcp` transport.
public interface StreamOwner extends LinkOwner {
    /// Sends the frames from `Frames.FIRST_DATA_TYPE` on to a receiver, and has the worker poll the socket.
    void carryData(FrameReader.Receiver receiver);

    FrameReader reader();

    FrameWriter writer();

    /// Writes at once if this is the first frame since the last poll, and otherwise at the next poll.
    /// A lone message thus pays no delay, and a burst pays few system calls.
    void flushSoon();

    void flushNow();

    /// As [FrameWriter#flushWithTail].
    void flushWithTail(MemorySegment source, long offset, int length);

    /// As [FrameWriter#writeFrames].
    int writeFrames(MemorySegment[] bodies, int count, int type, int lastType);
}
