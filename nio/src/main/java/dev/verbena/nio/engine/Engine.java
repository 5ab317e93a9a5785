package dev.verbena.nio.engine;

import dev.verbena.Fabric;
import dev.verbena.Worker;
import dev.verbena.core.upgrade.UpgradeLog;
import dev.verbena.core.upgrade.UpgradeThreads;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.nio.jdk.Jdk;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// A worker that any thread may use, between [#enter] and [#exit]. No thread sleeps while it has it.
///
/// Threads that wait for the worker sleep on its descriptor: selectors in their own epoll sets, and one other
/// thread, the leader, in the engine's. Further threads park. Two rules keep events from being missed:
///
/// - While anyone sleeps on the descriptor, whoever leaves the worker leaves it armed.
/// - If nobody does, and threads are parked or the worker has not been polled for a tick, the engine's own thread
///   leads. So handshakes, deliveries and closes go on though the program never calls again.
public final class Engine {
    private static final long TICK_NANOS = 10_000_000;
    private static final int SPINS_FOR_LOCK = 200;
    private static final int TRIES_TO_ARM = 4;
    private static final int EVENTS = 2;

    public final Worker worker;
    public final int descriptor;

    /// How many selectors, or connections without one, it serves. [Engines] guards it.
    int users;

    private final ReentrantLock lock = new ReentrantLock();
    private final AtomicInteger contenders = new AtomicInteger();
    private final int epoll;
    private final long events;
    private final Thread tender;

    // The lock guards the rest.
    private @Nullable Thread leader;
    private int sleepers;
    private int parked;
    private boolean polled;

    /// Whether the engine's thread is parked until nobody sleeps on the descriptor.
    private boolean dormant;

    /// Whether it was asked to stop leading, because every call pays for arming meanwhile.
    private boolean relieved;

    /// An engine lasts as long as the JVM.
    Engine(Fabric fabric, String name) throws IOException {
        Bell.prepare();
        try (Undo undo = new Undo()) {
            worker = fabric.newWorker();
            undo.add(worker::close);
            descriptor = worker.descriptor();
            epoll = Jdk.epollCreate();
            var _ = undo.keep();
        }
        events = Arena.global()
                .allocate((long) EVENTS * Epoll.epoll_event.SIZE, 8)
                .address();
        Jdk.epollControl(epoll, Epoll.EPOLL_CTL_ADD, descriptor, Epoll.EPOLLIN);
        tender = UpgradeThreads.create(name, this::tend);
        tender.start();
    }

    public void enter() {
        if (lock.tryLock()) {
            return;
        }
        contenders.incrementAndGet();
        try {
            for (int i = 0; i < SPINS_FOR_LOCK; i++) {
                Thread.onSpinWait();
                if (!lock.isLocked() && lock.tryLock()) {
                    return;
                }
            }
            lock.lock();
        } finally {
            contenders.decrementAndGet();
        }
    }

    public void exit() {
        try {
            if (lock.getHoldCount() > 1) {
                return;
            }
            if (sleepers > 0) {
                arm();
            } else if (parked > 0 || dormant) {
                dormant = false;
                LockSupport.unpark(tender);
            }
        } finally {
            lock.unlock();
        }
    }

    /// Polls the worker, which the caller has entered.
    @SuppressWarnings("ReferenceEquality")
    public void poll() {
        polled = true;
        worker.poll();
        if (leader == tender
                && parked == 0
                && !relieved
                && !Thread.currentThread().isVirtual()) {
            relieved = true;
            Bell.ring(epoll);
        }
    }

    /// Enters, polls and leaves.
    public void pollNow() {
        enter();
        try {
            poll();
        } finally {
            exit();
        }
    }

    /// Polls unless another thread has the worker or wants it.
    public void pollIfFree() {
        if (contenders.get() == 0 && lock.tryLock()) {
            try {
                poll();
            } finally {
                exit();
            }
        }
    }

    /// Counts a selector as asleep on the descriptor, until [#endSleep].
    public void beginSleep() {
        enter();
        sleepers++;
        exit();
    }

    public void endSleep() {
        enter();
        try {
            sleepers--;
            poll();
        } finally {
            exit();
        }
    }

    /// Sleeps once, unless a condition holds. Whoever makes it hold has entered, and calls [#wake].
    ///
    /// @param nanos 0 for no limit
    public void await(BooleanSupplier done, long nanos) throws IOException {
        enter();
        boolean leads = leader == null && !Thread.currentThread().isVirtual();
        if (leads) {
            leader = Thread.currentThread();
            sleepers++;
        } else {
            parked++;
        }
        try {
            exit();
            if (done.getAsBoolean()) {
                return;
            }
            if (leads) {
                Jdk.epollWait(
                        epoll,
                        events,
                        EVENTS,
                        nanos == 0 ? -1 : Math.clamp(Math.ceilDiv(nanos, 1_000_000), 1, Integer.MAX_VALUE));
            } else {
                LockSupport.parkNanos(this, nanos == 0 ? Long.MAX_VALUE : nanos);
            }
        } finally {
            enter();
            try {
                if (leads) {
                    leader = null;
                    sleepers--;
                    poll();
                } else {
                    parked--;
                }
            } finally {
                exit();
            }
        }
    }

    /// Ends another thread's [#await]. The caller has entered.
    @SuppressWarnings("ReferenceEquality")
    public void wake(@Nullable Thread thread) {
        if (thread == null || thread == Thread.currentThread()) {
            return;
        }
        if (thread == leader) {
            Bell.ring(epoll);
        } else {
            LockSupport.unpark(thread);
        }
    }

    /// A worker that stays busy has its descriptor made readable instead, so that the sleepers take over.
    private void arm() {
        for (int i = 0; i < TRIES_TO_ARM; i++) {
            if (worker.arm()) {
                return;
            }
            worker.poll();
        }
        worker.wakeUp();
    }

    private void tend() {
        while (true) {
            try {
                tendOnce();
            } catch (IOException | RuntimeException | Error thrown) {
                UpgradeLog.note(() -> "a worker failed, and goes on: " + thrown);
                LockSupport.parkNanos(TICK_NANOS);
            }
        }
    }

    private void tendOnce() throws IOException {
        var _ = Thread.interrupted();
        enter();
        boolean neglected = !polled;
        boolean leads = sleepers == 0 && (parked > 0 || neglected);
        boolean rests = sleepers > 0 && neglected;
        polled = false;
        dormant = rests;
        if (!leads) {
            // It has not touched the worker, so there is nothing to arm.
            lock.unlock();
            LockSupport.parkNanos(this, rests ? Long.MAX_VALUE : TICK_NANOS);
            return;
        }
        leader = tender;
        relieved = false;
        sleepers++;
        try {
            exit();
            Jdk.epollWait(epoll, events, EVENTS, -1);
        } finally {
            enter();
            leader = null;
            sleepers--;
            try {
                if (!relieved || sleepers > 0 || parked > 0) {
                    worker.poll();
                }
            } finally {
                exit();
            }
        }
    }
}
