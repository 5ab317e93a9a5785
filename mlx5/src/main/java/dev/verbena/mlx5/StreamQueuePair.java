package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.ECANCELED;
import static dev.verbena.ffi.libc.Errno.EIO;
import static java.util.Objects.requireNonNull;

import dev.verbena.cuda.CudaException;
import dev.verbena.cuda.CudaStream;
import dev.verbena.cuda.internal.DefaultCudaStream;
import dev.verbena.cuda.internal.StreamBatch;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.direct.DeferredQueuePair;
import dev.verbena.mlx5.stream.WaitedRing;
import dev.verbena.mlx5.stream.Watchdog;
import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// An RC queue pair that a CUDA stream rings and waits for, in order with its kernels. Belongs to one thread at a
/// time, except for [#abort], [#failure] and [#close]. It closes with its stream, its domain or its [#queuePair].
///
/// Posting on the queue pair only prepares a request. The steps here are gathered, and [#submit] queues them on the
/// stream with one call.
///
/// ```java
/// launchKernel(stream.handle());
/// pair.queuePair().sends().send(token).buffer(tensor, 0, size).post();
/// pair.ringSends().awaitSends(1).submit();
/// pair.poll(handler);
/// ```
///
/// A failure lets the stream past every wait, so later kernels run on whatever their buffers hold. Trust a result
/// only once [#poll] has delivered the completions that it came from.
@SuppressWarnings("exports")
public final class StreamQueuePair implements AutoCloseable {
    /// Its options. Belongs to one thread.
    public static final class Builder {
        private static final int MOST_REQUESTS = 1 << 15;

        final Mlx5Device mlx5;
        final ProtectionDomain domain;
        final DefaultCudaStream stream;
        int size = 64;
        int buffers = 1;
        boolean onGpu;
        private Duration timeout = Duration.ofMinutes(1);

        Builder(Mlx5Device mlx5, ProtectionDomain domain, CudaStream stream) {
            this.mlx5 = mlx5;
            this.domain = domain;
            this.stream = (DefaultCudaStream) requireNonNull(stream, "stream");
        }

        /// Sets how many sends, and how many receives, may be outstanding, 64 by default, and the longest scatter list
        /// of one.
        public Builder size(int requests, int buffersOfEach) {
            size = Calls.inRange("a queue's size", requests, 1, MOST_REQUESTS);
            buffers = buffersOfEach;
            return this;
        }

        /// Puts the completion rings in the GPU's memory, so that a waiting stream does not poll across the bus.
        /// [StreamQueuePair#poll] then copies from the GPU.
        public Builder completionsOnGpu() {
            onGpu = true;
            return this;
        }

        /// Sets how long the stream may go without passing a wait while one is queued, a minute by default. The kernels
        /// ahead of the wait count. This is what notices a dead peer while nothing is being sent to it.
        public Builder timeout(Duration limit) {
            if (limit.compareTo(Duration.ofMillis(1)) < 0) {
                throw new IllegalArgumentException("the timeout must be at least 1 ms, not " + limit);
            }
            timeout = limit;
            return this;
        }

        /// Opens it, in state `RESET`.
        ///
        /// @throws CudaException if the GPU's streams cannot ring or wait, or may not reach the doorbell
        public StreamQueuePair open() {
            try (Undo undo = new Undo()) {
                StreamQueuePair opened = new StreamQueuePair(new StreamParts(this, undo), timeout, undo);
                opened.confined.lifetime.dependOn(stream.lifetime, opened::close);
                opened.confined.lifetime.dependOn(opened.posting.lifetime, opened::close);
                opened.watchdog.start();
                return opened;
            }
        }
    }

    private final StreamParts parts;
    private final DeferredQueuePair raw;
    private final StreamBatch batch;
    private final Confined posting;
    private final Confined confined;
    private final Watchdog watchdog;
    private final CompletionHandler noteAndDeliver = this::deliver;
    private @Nullable CompletionHandler handler;

    /// The failure, while all that is known is that some request was flushed.
    private @Nullable VerbsException flushed;

    private StreamQueuePair(StreamParts parts, Duration timeout, Undo undo) {
        this.parts = parts;
        raw = parts.raw;
        batch = parts.batch;
        posting = parts.posting;
        confined = new Confined("stream's queue pair", undo.keep());
        watchdog = new Watchdog(parts.sends, parts.receives, timeout, raw::halt, confined::close);
    }

    /// Returns the queue pair, to connect and to post on. It cannot be reset.
    public QueuePair queuePair() {
        return parts.pair;
    }

    /// Adds the step that starts the sends, writes, reads and atomics that have been posted so far.
    public StreamQueuePair ringSends() {
        return ring(true);
    }

    /// Adds the step that offers the peer the receives that have been posted so far. Until then their buffers are the
    /// kernels', and the peer's sends are retried as its `notReadyRetries` says.
    public StreamQueuePair ringReceives() {
        return ring(false);
    }

    /// Adds a wait for the oldest signaled requests of the send queue that no wait has been added for.
    ///
    /// @throws IllegalStateException if fewer have been rung
    public StreamQueuePair awaitSends(int count) {
        return await(parts.sends, count);
    }

    /// Adds a wait for the oldest receives that no wait has been added for. Later kernels see their bytes.
    ///
    /// @throws IllegalStateException if fewer have been rung
    public StreamQueuePair awaitReceives(int count) {
        return await(parts.receives, count);
    }

    /// Queues the steps that were added, behind all that the stream has been given. Call it before giving the stream
    /// more. It blocks only if CUDA's own queue is full.
    ///
    /// @throws VerbsException with the [#failure], as every step does
    public void submit() {
        Turn turn = enter();
        try {
            requireHealthy();
            batch.submit();
        } catch (CudaException e) {
            throw failed(e);
        } finally {
            turn.exit();
        }
    }

    /// Delivers completions, which frees their requests' places, and returns how many. It never waits for the stream.
    /// One that a wait covers comes once the stream has passed that wait.
    ///
    /// @throws VerbsException with the [#failure], once no more completions are to be expected
    public int poll(CompletionHandler completions) {
        Turn turn = enter();
        CompletionHandler outer = handler;
        try {
            handler = requireNonNull(completions, "completions");
            boolean over = watchdog.hasReleased();
            int delivered = poll(parts.sendCompletions, parts.sends);
            delivered += watchdog.isClosed() ? 0 : poll(parts.receiveCompletions, parts.receives);
            if (over && delivered == 0) {
                requireHealthy();
            }
            return delivered;
        } finally {
            handler = outer;
            turn.exit();
        }
    }

    /// Fails it, and so releases the stream. Call it when you learn in another way that the peer has gone.
    public void abort(String reason) {
        watchdog.fail(new VerbsException(ECANCELED, "the queue pair was aborted: " + requireNonNull(reason, "reason")));
    }

    /// Returns why it has failed, or null. A request's failure is known once [#poll] has come to it.
    public @Nullable VerbsException failure() {
        return watchdog.failure();
    }

    /// Cancels what is outstanding and releases the stream, so for a clean end synchronize the stream first. The
    /// queue pair is destroyed once the stream has passed its steps, and this waits up to two seconds for that.
    /// Safe to call twice.
    @Override
    public void close() {
        // Don't wait when called from a handler, because the watchdog would be waiting for this very thread.
        watchdog.close(handler == null || !confined.guard.isMine());
    }

    private StreamQueuePair ring(boolean sends) {
        Turn turn = enter();
        try {
            requireHealthy();
            boolean news;
            int count;
            long doorbell;
            // Adding a step can block in CUDA, and must not keep another thread from closing the queue pair.
            Turn posts = posting.enter();
            try {
                news = sends
                        ? parts.sends.ring(raw.sendsWritten(), raw.sendsSignaled())
                        : parts.receives.ring(raw.receivesWritten(), raw.receivesWritten());
                count = sends ? raw.sendRecord() : raw.receiveRecord();
                doorbell = raw.doorbellValue();
            } finally {
                posts.exit();
            }
            if (news) {
                batch.store32(sends ? parts.sendRecord : parts.receiveRecord, count);
            }
            if (news && sends) {
                batch.store64(parts.doorbell, doorbell);
            }
            return this;
        } catch (CudaException e) {
            throw failed(e);
        } finally {
            turn.exit();
        }
    }

    private StreamQueuePair await(WaitedRing ring, int count) {
        Turn turn = enter();
        try {
            boolean needed = ring.await(count);
            // Check for a failure only after recording the wait. Then either the watchdog sees the wait, or this sees
            // the failure.
            requireHealthy();
            if (needed) {
                ring.addWait(batch);
            }
            return this;
        } catch (CudaException e) {
            throw failed(e);
        } finally {
            turn.exit();
        }
    }

    private int poll(CompletionQueue queue, WaitedRing ring) {
        int delivered = queue.poll(noteAndDeliver);
        try {
            if (delivered > 0 || !ring.refresh()) {
                return delivered;
            }
        } catch (CudaException e) {
            throw failed(e);
        }
        return queue.poll(noteAndDeliver);
    }

    private void deliver(WorkCompletion completion) {
        if (!completion.isSuccess()) {
            boolean flush = completion.status() == WorkCompletion.Status.FLUSHED;
            if (!flush && flushed != null) {
                watchdog.correct(flushed, new VerbsException(EIO, completion.toString()));
            } else if (watchdog.failure() == null) {
                VerbsException reason = new VerbsException(flush ? ECANCELED : EIO, completion.toString());
                flushed = flush ? reason : null;
                watchdog.fail(reason);
            }
        }
        requireNonNull(handler).onCompletion(completion);
    }

    private Turn enter() {
        if (watchdog.isClosed()) {
            throw new IllegalStateException("the stream's queue pair is closed");
        }
        return confined.enter();
    }

    private void requireHealthy() {
        VerbsException failure = watchdog.failure();
        if (failure != null) {
            throw new VerbsException(failure.errno(), requireNonNull(failure.getMessage()));
        }
    }

    /// Fails the queue pair after an error from CUDA. Some steps were never queued, so later ones would wait for
    /// requests that never start.
    private CudaException failed(CudaException cause) {
        watchdog.fail(new VerbsException(EIO, requireNonNull(cause.getMessage())));
        return cause;
    }
}
