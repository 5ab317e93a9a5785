package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// One thing that a caller waits for. Only [#await] and [#future] are the caller's; the rest is for the loop's
/// holder.
public abstract class Call<T extends @Nullable Object> implements Runnable {
    /// In place of a timeout.
    static final Duration FOR_EVER = Duration.ofSeconds(Long.MAX_VALUE);

    /// The failure of a call that its caller has taken back.
    @SuppressWarnings("StaticAssignmentOfThrowable") // It is only compared, and never thrown.
    static final RuntimeException WITHDRAWN = new CancellationException();

    private static final long NOT_SET = Long.MIN_VALUE;

    final Loop loop;
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    @Nullable
    RuntimeException failure;

    @Nullable
    CallQueue<?> queue;

    @Nullable
    Call<?> previous;

    @Nullable
    Call<?> next;

    private @Nullable T result;
    private Duration timeout = FOR_EVER;

    /// The clock is not read for a call that ends at once.
    private long startedAt = NOT_SET;

    private @Nullable Future<?> timer;

    Call(Loop loop) {
        this.loop = loop;
    }

    /// Does what can be done now. Whatever it throws fails the call.
    abstract void start();

    /// Says what has not happened, and what to do about it.
    abstract String delay();

    /// Sends what the endpoint holds for a poll, because a lone caller may not poll again for a while.
    void push() {}

    /// Ends the call with a failure, as soon as its buffer is safe. It may yet succeed.
    void withdraw(RuntimeException why) {
        fail(why);
    }

    /// Runs however the call ends.
    void cleanUp() {}

    public final T await() throws InterruptedException {
        return await(FOR_EVER);
    }

    public final CompletableFuture<T> future() {
        return future(FOR_EVER);
    }

    final T await(Duration limit) throws InterruptedException {
        timeout = requireNonNull(limit, "timeout");
        if (Thread.interrupted()) {
            cleanUp();
            throw new InterruptedException();
        }
        loop.startOrLead(this);
        try {
            ended.get();
        } catch (InterruptedException interrupted) {
            if (takeBack()) {
                throw interrupted;
            }
            Thread.currentThread().interrupt();
        } catch (ExecutionException impossible) {
            throw new AssertionError(impossible);
        }
        if (failure instanceof TransportException shared) {
            // Many calls may end with one failure, whose stack is the holder's.
            throw new TransportException(shared.kind(), requireNonNull(shared.getMessage()), shared.getCause());
        }
        return outcome();
    }

    final CompletableFuture<T> future(Duration limit) {
        timeout = requireNonNull(limit, "timeout");
        CompletableFuture<T> future = new CallFuture<>(this);
        loop.start(this);
        return future;
    }

    /// Withdraws the call and waits for its end. Returns false if it came to another end first.
    @SuppressWarnings("ReferenceEquality")
    final boolean takeBack() {
        if (!isDone()) {
            // It queues behind the start, which a task of the holder's own could overtake.
            var _ = loop.execute(() -> withdrawUnlessDone(WITHDRAWN));
            loop.join(ended);
        }
        return isDone() && failure == WITHDRAWN;
    }

    @SuppressWarnings("NullAway") // The result is null only where T allows that.
    final T outcome() {
        if (failure != null) {
            throw failure;
        }
        return result;
    }

    @Override
    public final void run() {
        begin();
        startTimer();
    }

    final void begin() {
        try {
            start();
        } catch (RuntimeException e) {
            fail(e);
        } catch (OutOfMemoryError full) {
            fail(new TransportException(
                    TransportException.Kind.RESOURCE, "the JVM threw " + full + "; give it more memory", full));
        }
    }

    final void startTimer() {
        if (!isDone() && !timeout.equals(FOR_EVER)) {
            after(Duration.ofNanos(nanosLeft()), this::expire);
        }
    }

    /// Runs a task after a while, unless the call has ended. It replaces any earlier one.
    final void after(Duration delay, Runnable task) {
        stopTimer();
        try {
            timer = loop.worker.schedule(task, delay);
        } catch (RejectedExecutionException closing) {
            // The close ends the call.
        }
    }

    final long nanosLeft() {
        long now = System.nanoTime();
        startedAt = startedAt == NOT_SET ? now : startedAt;
        return Math.max(0, TimeUnit.NANOSECONDS.convert(timeout)) - (now - startedAt);
    }

    final void expire() {
        Duration limit = timeout;
        timeout = FOR_EVER;
        withdrawUnlessDone(new TransportException(
                TransportException.Kind.TIMED_OUT, "after " + limit.toMillis() + " ms, " + delay()));
    }

    final boolean isDone() {
        return ended.isDone();
    }

    final void succeed(T value) {
        if (!isDone()) {
            result = value;
            end();
        }
    }

    final void fail(RuntimeException cause) {
        if (!isDone()) {
            failure = cause;
            end();
        }
    }

    private void withdrawUnlessDone(RuntimeException why) {
        if (!isDone()) {
            withdraw(why);
        }
    }

    private void end() {
        if (queue != null) {
            queue.remove(this);
        }
        stopTimer();
        cleanUp();
        loop.pending.decrementAndGet();
        ended.complete(true);
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
