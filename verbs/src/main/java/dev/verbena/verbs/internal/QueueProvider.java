package dev.verbena.verbs.internal;

import dev.verbena.verbs.ProtectionDomain;

/// Makes one device's queues. Thread-safe. Callers keep the parents of each queue alive until it is destroyed.
public interface QueueProvider {
    RawChannel openChannel();

    RawCompletionQueue openCompletionQueue(RawCompletionQueue.Options options);

    RawSharedQueue openSharedQueue(ProtectionDomain domain, int size, int buffers);

    RawQueuePair openQueuePair(RawQueuePair.Options options);
}
