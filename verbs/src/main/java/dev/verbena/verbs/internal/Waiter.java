package dev.verbena.verbs.internal;

import static dev.verbena.ffi.libc.Epoll.POLLIN;
import static dev.verbena.ffi.libc.Libc.FIONBIO;
import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static dev.verbena.ffi.libc.Libc.O_NONBLOCK;

import dev.verbena.ffi.Countdown;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Epoll.pollfd;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.verbs.binding.EventCalls;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Waits for an event on a descriptor, which it makes non-blocking. Thread-safe.
public final class Waiter {
    /// A virtual thread holds its carrier for one sleep at a time.
    private static final int VIRTUAL_SLEEP_MILLIS = 5;

    private final NativeBlocks blocks = new NativeBlocks();
    private final int descriptor;
    private final int waker;
    private final AtomicBoolean woken = new AtomicBoolean();

    /// Only the kernel writes to it, and nobody reads what it wrote, so threads can share it.
    private final MemorySegment entries;

    Waiter(int descriptor) {
        this.descriptor = descriptor;
        try (Scratch scratch = new Scratch()) {
            Calls.run(Libc.ioctl, descriptor, FIONBIO, scratch.int32(1));
        }
        waker = (int) Calls.create(Epoll.eventfd, 0, O_CLOEXEC | O_NONBLOCK);
        entries = blocks.allocate(2L * pollfd.SIZE, Long.BYTES);
        for (int i = 0; i < 2; i++) {
            long entry = entries.address() + (long) i * pollfd.SIZE;
            pollfd.fd.set(entry, i == 0 ? descriptor : waker);
            pollfd.events.set(entry, POLLIN);
        }
    }

    /// Makes a waiter for a new object, and destroys the object if that fails.
    public static Waiter orElse(int descriptor, Runnable destroy) {
        try {
            return new Waiter(descriptor);
        } catch (RuntimeException e) {
            destroy.run();
            throw e;
        }
    }

    public int descriptor() {
        return descriptor;
    }

    /// Polls until there is an event. Returns null at the timeout, a wake-up, an interrupt or a close.
    public <T> @Nullable T await(Lifetime owner, Duration timeout, Supplier<@Nullable T> poll) {
        return awaitSince(System.nanoTime(), owner, timeout, poll);
    }

    /// Goes on with a wait that began earlier.
    public <T> @Nullable T awaitSince(long start, Lifetime owner, Duration timeout, Supplier<@Nullable T> poll) {
        owner.retain();
        try {
            while (owner.isOpen()) {
                T event = poll.get();
                long left = Countdown.left(start, timeout);
                if (event != null || left == 0 || wasWoken()) {
                    return event;
                }
                int millis = Countdown.sleepMillis(left);
                int most = Thread.currentThread().isVirtual() ? VIRTUAL_SLEEP_MILLIS : millis;
                EventCalls.waitFor(entries.address(), 2, Math.min(millis, most));
            }
            return null;
        } finally {
            owner.release();
        }
    }

    /// Sleeps, with no timer, until the descriptor may be readable. Returns false after a wake-up.
    public boolean sleep() {
        EventCalls.waitFor(entries.address(), 2, -1);
        return !wasWoken();
    }

    public synchronized void wakeUp(Lifetime owner) {
        if (owner.tryRetain()) {
            try (Scratch scratch = new Scratch()) {
                woken.set(true);
                Libc.write.call(waker, scratch.int64(1), Long.BYTES);
            } finally {
                owner.release();
            }
        }
    }

    /// Call it as the owner is destroyed, when no thread can be waiting.
    public void close() {
        Libc.close.call(waker);
        blocks.free();
    }

    /// Synchronized with [#wakeUp], so that the flag and the descriptor never disagree.
    private boolean wasWoken() {
        if (!woken.get()) {
            return false;
        }
        synchronized (this) {
            try (Scratch scratch = new Scratch()) {
                Libc.read.call(waker, scratch.int64(0), Long.BYTES);
                return woken.getAndSet(false);
            }
        }
    }
}
