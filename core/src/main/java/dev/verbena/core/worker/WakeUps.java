package dev.verbena.core.worker;

import dev.verbena.core.socket.Poller;
import java.util.concurrent.atomic.AtomicBoolean;

/// Gets a worker's attention from any thread, with a system call only if the worker may be asleep.
///
/// A waker sets its flag and then reads `asleep`. The worker sets `asleep` and then reads the flags. All of them are
/// volatile, so at least one side sees the other.
final class WakeUps {
    private final Poller poller;
    private final AtomicBoolean requested = new AtomicBoolean();
    private volatile boolean asleep;

    /// Another event loop has the descriptor, and we cannot tell when it sleeps.
    private volatile boolean sleepsElsewhere;

    WakeUps(Poller poller) {
        this.poller = poller;
    }

    /// Makes the current or the next wait return.
    void request() {
        if (!requested.getAndSet(true)) {
            endSleep();
        }
    }

    /// Ends a sleep. The caller has already set a volatile flag that the worker reads before it sleeps.
    void endSleep() {
        if (asleep || sleepsElsewhere) {
            poller.wake();
        }
    }

    boolean isRequested() {
        return requested.get();
    }

    /// Returns whether a wake-up was requested, and forgets the request.
    boolean take() {
        return requested.get() && requested.getAndSet(false);
    }

    void setAsleep(boolean asleep) {
        this.asleep = asleep;
    }

    void setSleepsElsewhere() {
        if (!sleepsElsewhere) {
            sleepsElsewhere = true;
        }
    }
}
