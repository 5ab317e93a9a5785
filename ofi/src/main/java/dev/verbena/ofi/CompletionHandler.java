package dev.verbena.ofi;

/// Takes completions, on the thread that polls. It may post, poll and close.
///
/// If it throws, the poll throws, and the remaining completions wait for the next poll.
@FunctionalInterface
public interface CompletionHandler {
    void onCompletion(Completion completion);

    /// Takes an error that the provider tied to no operation, such as that of an inject.
    default void onStrayError(OfiException error) {
        throw error;
    }
}
