package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/// A call's future. Whoever completes it from outside first takes the call back, so that its buffer is free by
/// then.
final class CallFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    /// The user's stages may wait, even for another call, so they must not run on the loop.
    private static final Executor STAGES = Thread::startVirtualThread;

    private final Call<T> call;

    CallFuture(Call<T> call) {
        this.call = call;
        var _ = call.ended.thenRunAsync(this::publish, STAGES);
    }

    @Override
    public boolean cancel(boolean interrupt) {
        return (takeBack() && super.cancel(interrupt)) || isCancelled();
    }

    @Override
    public boolean complete(T value) {
        return takeBack() && super.complete(value);
    }

    @Override
    public boolean completeExceptionally(Throwable cause) {
        requireNonNull(cause);
        return takeBack() && super.completeExceptionally(cause);
    }

    private boolean takeBack() {
        if (call.loop.isHeldByCaller() && !call.isDone()) {
            throw new IllegalStateException("cancelling waits, which a handler on the server's own thread must not");
        }
        boolean taken = call.takeBack();
        publish();
        return taken;
    }

    @SuppressWarnings("ReferenceEquality")
    private void publish() {
        if (call.failure == null) {
            super.complete(call.outcome());
        } else if (call.failure != Call.WITHDRAWN) {
            super.completeExceptionally(call.failure);
        }
    }
}
