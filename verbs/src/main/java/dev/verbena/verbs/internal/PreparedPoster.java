package dev.verbena.verbs.internal;

/// Gives one request to its queue, again and again. The caller keeps it reachable during a post.
public interface PreparedPoster {
    /// Returns false if the queue is full.
    boolean post(long token);
}
