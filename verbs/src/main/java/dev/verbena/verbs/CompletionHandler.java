package dev.verbena.verbs;

/// Takes completions, on the thread that polls. It may post, poll and close.
///
/// If it throws, the poll throws, and the remaining completions wait for the next poll.
@FunctionalInterface
public interface CompletionHandler {
    void onCompletion(WorkCompletion completion);
}
