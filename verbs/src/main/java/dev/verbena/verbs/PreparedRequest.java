package dev.verbena.verbs;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.PreparedPoster;
import java.lang.ref.Reference;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A request that was checked once, to be posted any number of times. It belongs to the thread that posts on its queue.
///
/// It needs no closing, and keeps nothing open. It outlasts a reset of its queue pair.
///
/// ```java
/// PreparedRequest write = pair.sends().write(0, remote, 0).buffer(data, 0, 4096).prepare();
/// while (!write.post(token)) {
///     completions.poll(handler);
/// }
/// ```
public final class PreparedRequest {
    // These two are copied out of the queue's Confined to save a dependent load. Right after a doorbell, the processor
    // stalls on each load of a chain.
    private final ThreadGuard guard;
    private final Lifetime queue;
    private final PreparedPoster poster;

    // A closed region's key can come back as another's, so each post checks the regions. Most requests have one.
    private final Lifetime firstRegion;
    private final Lifetime @Nullable [] furtherRegions;

    PreparedRequest(Confined queue, PreparedPoster poster, List<Lifetime> regions) {
        guard = queue.guard;
        this.queue = queue.lifetime;
        this.poster = poster;
        firstRegion = regions.isEmpty() ? queue.lifetime : regions.getFirst();
        furtherRegions = regions.size() < 2 ? null : regions.stream().skip(1).toArray(Lifetime[]::new);
    }

    /// Posts the request, ahead of any that wait in the queue's batch. It may be outstanding many times over.
    ///
    /// Its buffers are on loan until it, or a later request, completes. Inline data is as it was when prepared.
    ///
    /// @return false if the queue is full, and then nothing was posted
    /// @throws IllegalStateException if its queue, a region or its address handle is closed, or another thread is
    ///     posting on the queue
    /// @throws VerbsException if the queue pair is not yet ready for it
    public boolean post(long token) {
        Turn turn = guard.enter();
        try {
            queue.requireOpen();
            firstRegion.requireOpen();
            if (furtherRegions != null) {
                for (Lifetime region : furtherRegions) {
                    region.requireOpen();
                }
            }
            return poster.post(token);
        } finally {
            turn.exit();
            // The provider reads native memory that is freed with the poster.
            Reference.reachabilityFence(poster);
        }
    }
}
