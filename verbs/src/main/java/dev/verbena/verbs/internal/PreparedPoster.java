package dev.verbena.verbs.internal;

import dev.verbena.verbs.VerbsException;

/// Gives one request to its queue, again and again. The caller keeps it reachable during a post.
public interface PreparedPoster {
    /// Returns false if the queue is full.
    boolean post(long token);

    static VerbsException refusal(int status) {
        return Calls.failure("posting", status, "; check the queue pair's state and the request's length");
    }
}
