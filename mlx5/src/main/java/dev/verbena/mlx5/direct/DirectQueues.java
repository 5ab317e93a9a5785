package dev.verbena.mlx5.direct;

import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.internal.QueueProvider;
import dev.verbena.verbs.internal.RawChannel;
import dev.verbena.verbs.internal.RawCompletionQueue;
import dev.verbena.verbs.internal.RawQueuePair;
import dev.verbena.verbs.internal.RawSharedQueue;

/// Makes all of a device's queues by firmware commands, in memory of its own.
public record DirectQueues(Devx devx) implements QueueProvider {
    @Override
    public RawChannel openChannel() {
        return new DirectChannel(devx, false);
    }

    @Override
    public RawCompletionQueue openCompletionQueue(RawCompletionQueue.Options options) {
        return new DirectCompletionQueue(devx, options, Place.Supplies.NONE);
    }

    @Override
    public RawSharedQueue openSharedQueue(ProtectionDomain domain, int size, int buffers) {
        return new DirectSharedQueue(devx, domain, size, buffers, Place.Supplies.NONE);
    }

    @Override
    public RawQueuePair openQueuePair(RawQueuePair.Options options) {
        return new DirectQueuePair(devx, options, Place.Supplies.NONE);
    }
}
