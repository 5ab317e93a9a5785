package dev.verbena.mlx5.stream;

import static dev.verbena.ffi.libc.Errno.ECANCELED;
import static dev.verbena.ffi.libc.Errno.ETIMEDOUT;

import dev.verbena.verbs.VerbsException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/// The thread that keeps a queue pair from holding its stream for ever, which would hang the stream's whole context.
/// Thread-safe.
///
/// It is a thread of its own because the user's may be blocked in CUDA. It also takes the queue pair apart, which
/// has to wait until the stream has passed all that was queued.
public final class Watchdog {
    private static final long LONGEST_TICK_NANOS = 250_000_000;

    /// A device that works flushes its queues well within this many milliseconds.
    private static final int FLUSH_MILLIS = 200;

    private static final Duration CLOSE_WAIT = Duration.ofSeconds(2);

    private final WaitedRing sends;
    private final WaitedRing receives;
    private final Duration timeout;
    private final Runnable halt;
    private final Thread thread;
    private volatile @Nullable VerbsException failure;
    private volatile boolean released;
    private volatile boolean closed;

    /// Takes what moves the queue pair to its error state, and what destroys it.
    public Watchdog(WaitedRing sends, WaitedRing receives, Duration timeout, Runnable halt, Runnable destroy) {
        this.sends = sends;
        this.receives = receives;
        this.timeout = timeout;
        this.halt = halt;
        thread = Thread.ofPlatform().daemon().name("verbena-stream-watchdog").unstarted(() -> {
            watch();
            releaseStream();
            while (!closed) {
                LockSupport.park(this);
            }
            destroy.run();
        });
    }

    public void start() {
        thread.start();
    }

    public @Nullable VerbsException failure() {
        return failure;
    }

    /// Returns whether it has failed, and the device has had its time to flush.
    public boolean hasReleased() {
        return released;
    }

    public boolean isClosed() {
        return closed;
    }

    /// Records a failure and wakes the watchdog. Only the first reason is kept.
    public synchronized void fail(VerbsException reason) {
        if (failure == null) {
            failure = reason;
            LockSupport.unpark(thread);
        }
    }

    /// Replaces a reason with its cause, which came to light later.
    @SuppressWarnings("ReferenceEquality")
    public synchronized void correct(VerbsException symptom, VerbsException cause) {
        failure = failure == symptom ? cause : failure;
    }

    /// Has the stream released and the queue pair destroyed. The wait for that is short, since whatever else holds the
    /// stream may be the caller's to end.
    public void close(boolean wait) {
        closed = true;
        fail(new VerbsException(ECANCELED, "the queue pair was closed"));
        LockSupport.unpark(thread);
        try {
            if (wait && thread.isAlive() && !thread.equals(Thread.currentThread())) {
                var _ = thread.join(CLOSE_WAIT);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void watch() {
        long limit = TimeUnit.NANOSECONDS.convert(timeout);
        int seen = 0;
        long since = System.nanoTime();
        boolean waitedOn = false;
        while (failure == null) {
            LockSupport.parkNanos(this, Math.min(limit / 4, LONGEST_TICK_NANOS));
            boolean before = waitedOn;
            waitedOn = isWaitedOn();
            int progress = sends.progress() + receives.progress();
            if (!before || !waitedOn || progress != seen) {
                seen = progress;
                since = System.nanoTime();
            } else if (System.nanoTime() - since >= limit) {
                fail(
                        new VerbsException(
                                ETIMEDOUT,
                                "the stream passed none of this queue pair's waits in " + timeout.toMillis()
                                        + " ms, so the peer is dead or silent; if it or a kernel is only slow, raise the timeout"));
            }
        }
    }

    private void releaseStream() {
        attempt(halt);
        for (int i = 0; i < FLUSH_MILLIS && (isWaitedOn() || !closed); i++) {
            LockSupport.parkNanos(this, 1_000_000);
        }
        attempt(sends::release);
        attempt(receives::release);
        released = true;
    }

    private boolean isWaitedOn() {
        return sends.isWaitedOn() || receives.isWaitedOn();
    }

    /// Runs a step and only logs its failure, because a dead device refuses every command, and a failed CUDA context
    /// every copy.
    private static void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            System.getLogger("dev.verbena").log(System.Logger.Level.DEBUG, "a step of releasing a stream failed", e);
        }
    }
}
