package dev.verbena.verbs.internal;

import dev.verbena.verbs.binding.VerbsCalls;
import java.lang.foreign.MemorySegment;

/// Posts through one of the context's three posting functions.
final class LibraryPoster implements ListPoster {
    private final MemorySegment function;
    private final long queue;

    LibraryPoster(MemorySegment function, long queue) {
        this.function = function;
        this.queue = queue;
    }

    @Override
    public int post(long first, long refused) {
        return VerbsCalls.post(function, queue, first, refused);
    }
}
