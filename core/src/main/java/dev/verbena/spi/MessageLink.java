package dev.verbena.spi;

import java.lang.foreign.MemorySegment;

/// A link that carries messages. The endpoint writes them in place, and takes them from [LinkOwner#received].
public interface MessageLink extends Link {
    /// Room for a 64 KiB payload, a header of the user's, and the word that marks the start of a larger message.
    int MAX_MESSAGE_SIZE = (64 << 10) + 256 + Long.BYTES;

    /// Returns the link's one writer, once the link has started.
    RecordWriter writer();

    /// Opens the writer's window for at least one record. The link sees to it that whatever is then written there
    /// leaves by the next poll.
    ///
    /// @return false if there is no room, in which case [LinkOwner#roomMayExist] follows
    boolean reserve(int recordSize);

    /// Sends the message for which [#reserve] has just made room, straight from the user's native memory.
    ///
    /// @return false if the link would rather have it copied
    default boolean sendWithoutCopy(MemorySegment source, long offset, int length) {
        return false;
    }

    /// Returns whether the link has a cheaper way for several large messages, which is [#sendEach].
    default boolean gathers() {
        return false;
    }

    /// Sends each of the first segments as a message, straight from the user's native memory. Returns how many it
    /// took, and promises no [LinkOwner#roomMayExist] for the rest.
    default int sendEach(MemorySegment[] messages, int count) {
        return 0;
    }
}
