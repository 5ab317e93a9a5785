package dev.verbena.verbs;

import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.RawSharedQueue;

/// A receive queue for several queue pairs. Posting belongs to one thread at a time. It closes with its domain.
public final class SharedReceiveQueue implements AutoCloseable {
    final ProtectionDomain domain;
    final RawSharedQueue raw;
    final Confined confined;
    private final ReceiveBatch receives;

    SharedReceiveQueue(ProtectionDomain domain, RawSharedQueue raw, int buffers) {
        this.domain = domain;
        this.raw = raw;
        confined = new Confined("shared receive queue", () -> {
            domain.device.queues.remove(raw.handle());
            raw.destroy();
        });
        receives = new ReceiveBatch(domain, confined, raw.receives(), buffers);
        domain.device.queues.put(raw.handle(), this);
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
