package dev.verbena.verbs.internal;

import dev.verbena.verbs.binding.VerbsCalls;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// Posts through a provider's posting function.
public final class LibraryPoster implements ListPoster {
    private final MemorySegment function;
    private final long queue;

    private LibraryPoster(MemorySegment function, long queue) {
        this.function = function;
        this.queue = queue;
    }

    /// On a full queue a provider takes the completion queue's lock, which an extended poll holds while it runs
    /// Java. A critical call that spun on it would deadlock with a safepoint.
    ///
    /// @param completions where the requests complete, or null for a shared receive queue
    public static ListPoster of(MemorySegment function, long queue, @Nullable RawCompletionQueue completions) {
        // Not a branch in post: C1 compiles a downcall that has never run into one that makes garbage for ever.
        return completions instanceof LibraryCompletionQueue library && library.isExtended()
                ? (first, refused) -> VerbsCalls.postOrWait(function, queue, first, refused)
                : new LibraryPoster(function, queue);
    }

    @Override
    public int post(long first, long refused) {
        return VerbsCalls.post(function, queue, first, refused);
    }
}
