package dev.verbena.verbs.transport;

/// Watches for the fatal events of queues that libibverbs did not make, and so does not report on.
public interface QueueWatch {
    /// Has the token reported, on any thread, if the queue breaks. The watch ends when the queue closes.
    ///
    /// @throws dev.verbena.verbs.VerbsException if the kernel refuses
    void watch(AutoCloseable queue, long token);

    void close();
}
