package dev.verbena.ffi;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/// Lets one thread at a time use an object, at no cost to the thread that used it last.
///
/// This is a biased lock. The holder enters and leaves with plain stores. Another thread revokes its
/// turn and then has the kernel run the fence that the holder left out: either the holder sees the
/// revocation, or the newcomer sees that the holder is inside. Where there is no [ProcessFence], the
/// holder enters with a volatile store, and the Java memory model promises the same.
public final class ThreadGuard {
    private static final VarHandle DEPTH = depthHandle();
    private static final long RETRY_NANOS = 200_000;

    private static volatile boolean fencesLastHolder;

    private final String name;
    private final ReentrantLock handOver = new ReentrantLock();

    /// A stale read is harmless: it gives another thread's turn, or a revoked one.
    private Turn turn = new Turn(Thread.currentThread());

    /// One thread's time as the holder. Only that thread writes `depth`.
    public static final class Turn {
        private final Thread thread;
        private int depth;
        private volatile boolean revoked;

        private Turn(Thread thread) {
            this.thread = thread;
        }

        public void exit() {
            DEPTH.setRelease(this, depth - 1);
        }

        private boolean tryEnter() {
            int outer = depth;
            if (ProcessFence.AVAILABLE) {
                // Opaque access keeps the compiler from moving this store below the load that follows.
                DEPTH.setOpaque(this, outer + 1);
            } else {
                DEPTH.setVolatile(this, outer + 1);
            }
            if (outer > 0 || !revoked) {
                return true;
            }
            DEPTH.setRelease(this, 0);
            return false;
        }

        private boolean isInside() {
            return (int) DEPTH.getVolatile(this) != 0;
        }
    }

    /// Starts with the calling thread as the holder.
    public ThreadGuard(String name) {
        this.name = name;
    }

    /// Makes every later take-over wait until the last holder's processor has finished its stores, even those to a
    /// device. That costs a second fence. Returns false if it cannot be done.
    public static boolean fenceLastHolders() {
        fencesLastHolder = ProcessFence.AVAILABLE;
        return ProcessFence.AVAILABLE;
    }

    /// Enters, again if need be. Pair with [Turn#exit] in a `finally` block.
    ///
    /// @throws IllegalStateException if another thread is inside
    @SuppressWarnings("ReferenceEquality")
    public Turn enter() {
        Turn mine = turn;
        return mine.thread == Thread.currentThread() && mine.tryEnter() ? mine : takeOver();
    }

    /// Returns whether the calling thread was the last to enter.
    @SuppressWarnings("ReferenceEquality")
    public boolean isMine() {
        Turn last = turn;
        return last.thread == Thread.currentThread() && (last.depth > 0 || !last.revoked);
    }

    /// Runs an action as soon as no other thread is inside. Threads that try to enter meanwhile wait.
    ///
    /// @param nudge called while another thread is inside, to make it return; false gives up
    /// @return whether the action ran
    public boolean runExclusively(BooleanSupplier nudge, Runnable action) {
        // A holder that is inside must not wait for the lock: its owner may be waiting for the holder.
        if (isMine() && turn.depth > 0) {
            action.run();
            return true;
        }
        handOver.lock();
        try {
            if (!becomeHolder(nudge)) {
                return false;
            }
            Turn mine = enter();
            try {
                action.run();
            } finally {
                mine.exit();
            }
            return true;
        } finally {
            handOver.unlock();
        }
    }

    private Turn takeOver() {
        handOver.lock();
        try {
            if (!becomeHolder(() -> false)) {
                throw new IllegalStateException("the " + name + " is in use by " + turn.thread
                        + "; it belongs to one thread at a time, so hand the work to that thread");
            }
            DEPTH.setOpaque(turn, turn.depth + 1);
            return turn;
        } finally {
            handOver.unlock();
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean becomeHolder(BooleanSupplier keepWaiting) {
        Turn old = turn;
        if (old.thread == Thread.currentThread()) {
            return true;
        }
        boolean taken = false;
        old.revoked = true;
        try {
            if (ProcessFence.AVAILABLE) {
                ProcessFence.run();
            }
            while (old.isInside()) {
                if (!keepWaiting.getAsBoolean()) {
                    return false;
                }
                LockSupport.parkNanos(RETRY_NANOS);
            }
            if (fencesLastHolder) {
                // The old holder may have rung a doorbell since, which can still be in its core's write buffer.
                ProcessFence.run();
            }
            turn = new Turn(Thread.currentThread());
            taken = true;
            return true;
        } finally {
            old.revoked = taken;
        }
    }

    private static VarHandle depthHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(Turn.class, "depth", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Turn.depth is missing", e);
        }
    }
}
