package dev.verbena.verbs;

import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context_ops;

/// A receive queue for several queue pairs. Posting belongs to one thread at a time.
public final class SharedReceiveQueue implements AutoCloseable {
    final ProtectionDomain domain;
    final long queue;
    final Confined confined;
    private final ReceiveBatch receives;

    SharedReceiveQueue(ProtectionDomain domain, long queue, int buffers) {
        this.domain = domain;
        this.queue = queue;
        confined = new Confined("shared receive queue", () -> {
            domain.device.queues.remove(queue);
            Calls.run(Ibverbs.ibv_destroy_srq, queue);
        });
        receives = new ReceiveBatch(domain, confined, queue, ibv_context_ops.post_srq_recv, buffers);
        domain.device.queues.put(queue, this);
        confined.lifetime.dependOn(domain.lifetime, this::close);
    }

    /// Returns its one batch of receives, to add to and post.
    public ReceiveBatch receives() {
        return receives;
    }

    /// Closes the queue with the queue pairs that use it.
    @Override
    public void close() {
        confined.close();
    }
}
