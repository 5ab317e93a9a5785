package dev.verbena.core.blocking;

import dev.verbena.Fabric;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/// A worker that many threads share. Only its holder touches it, and the state of its connections.
///
/// The holder is usually the loop's own thread, to which callers hand their calls. When one thread makes call after
/// call alone, the loop's thread stands aside, and that caller holds the worker during each call. The loop's thread
/// takes over again as soon as there is a second caller, or a millisecond or two after the last call.
public final class Loop {
    private static final long TICK_NANOS = 1_000_000;
    private static final Duration LONG = Duration.ofHours(1);

    /// A worker never spins on a virtual thread by itself. One for each loop can afford to, for an answer that is
    /// near.
    private static final Duration VIRTUAL_SPIN = Duration.ofNanos(50_000);

    final Worker worker;
    final AtomicInteger connections = new AtomicInteger();
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    /// The calls that have not ended, and the connections that answer requests.
    final AtomicInteger pending = new AtomicInteger();

    /// What has no endpoint to tell it that the worker closes. Belongs to the holder.
    final Set<Runnable> closers = new HashSet<>();

    private final Thread thread;
    private final AtomicReference<@Nullable Thread> holder = new AtomicReference<>();
    private volatile long lastCaller;
    private volatile boolean askedAside;
    private volatile boolean summoned;

    /// Set at each tick, and cleared by each lone call, which then polls at least once for the other connections.
    private volatile boolean unattended;

    /// The loop's thread has stopped ticking, because a lone caller is in a long wait.
    private volatile boolean dormant;

    Loop(Worker worker, String name) {
        this.worker = worker;
        thread = Thread.ofPlatform()
                .daemon()
                .inheritInheritableThreadLocals(false)
                .name(name)
                .unstarted(this::run);
        thread.start();
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isHeldByCaller() {
        return holder.get() == Thread.currentThread();
    }

    /// Has the holder run a task. Returns false if the loop has closed, and so has ended all calls, or is about to.
    @SuppressWarnings("ReferenceEquality")
    boolean execute(Runnable task) {
        try {
            worker.execute(task);
        } catch (RejectedExecutionException closed) {
            return false;
        }
        if (holder.get() != thread) {
            summon();
        }
        return true;
    }

    /// As [#execute], but at once for the holder.
    void runOrExecute(Runnable task) {
        if (isHeldByCaller()) {
            task.run();
        } else {
            var _ = execute(task);
        }
    }

    /// Waits for something that the holder completes, unless the caller is the holder.
    void join(CompletableFuture<?> event) {
        if (!isHeldByCaller()) {
            event.join();
        }
    }

    /// Starts a call that the caller will wait for. If the caller is alone, it polls until the call ends, it is
    /// interrupted, or another caller comes.
    void startOrLead(Call<?> call) {
        Thread caller = Thread.currentThread();
        if (isHeldByCaller()) {
            throw new IllegalStateException(
                    "a handler that runs on the server's own thread must not wait; use an Async call");
        }
        if (pending.getAndIncrement() > 0) {
            lastCaller = 0;
            handOver(call);
        } else if (holder.compareAndSet(null, caller)) {
            lead(call, caller);
        } else {
            askedAside = lastCaller == caller.threadId();
            lastCaller = caller.threadId();
            handOver(call);
        }
    }

    void start(Call<?> call) {
        pending.incrementAndGet();
        handOver(call);
    }

    void close() {
        runOrExecute(() -> {
            List.copyOf(closers).forEach(Runnable::run);
            worker.close();
        });
    }

    private void handOver(Call<?> call) {
        if (!execute(call)) {
            call.fail(new TransportException(TransportException.Kind.CANCELLED, "the fabric is closed"));
        }
    }

    private void lead(Call<?> call, Thread caller) {
        try {
            call.begin();
            call.push();
            if (unattended && worker.isOpen()) {
                unattended = false;
                worker.poll();
            }
            while (!call.isDone() && pending.get() == 1 && worker.isOpen() && !caller.isInterrupted()) {
                long left = call.nanosLeft();
                Duration wait = Duration.ofNanos(left);
                var _ = caller.isVirtual() ? worker.await(wait, VIRTUAL_SPIN) : worker.await(wait);
                if (left <= 0) {
                    call.expire();
                    break;
                }
            }
        } finally {
            try {
                call.startTimer();
            } finally {
                holder.set(null);
            }
            if (summoned || pending.get() > 0) {
                summon();
            } else if (dormant) {
                LockSupport.unpark(thread);
            }
        }
    }

    private void summon() {
        summoned = true;
        LockSupport.unpark(thread);
    }

    private void run() {
        while (true) {
            if (holder.compareAndSet(null, thread)) {
                summoned = false;
                try {
                    serve();
                } finally {
                    askedAside = false;
                    holder.set(null);
                }
                if (!worker.isOpen()) {
                    ended.complete(true);
                    return;
                }
                // A caller that saw us as the holder has not summoned us.
                if (pending.get() > 0) {
                    continue;
                }
            }
            standAside();
        }
    }

    private void serve() {
        while (worker.isOpen() && !(askedAside && pending.get() == 0)) {
            try {
                worker.await(LONG);
            } catch (RuntimeException | VirtualMachineError thrown) {
                report(thrown);
            }
        }
    }

    private void standAside() {
        do {
            unattended = true;
            LockSupport.parkNanos(TICK_NANOS);
            if (unattended && holder.get() != null) {
                dormant = true;
                if (holder.get() != null) {
                    LockSupport.park();
                }
                dormant = false;
                unattended = false;
            }
        } while (holder.get() != null || !(summoned || unattended));
    }

    /// The thread must outlive any failure, or every caller would wait for ever.
    private static void report(Throwable thrown) {
        try {
            System.getLogger(Fabric.class.getName())
                    .log(System.Logger.Level.WARNING, "polling failed, and goes on", thrown);
        } catch (VirtualMachineError unloggable) {
            // The heap may have room again after the pause.
        }
        LockSupport.parkNanos(100 * TICK_NANOS);
    }
}
