package dev.verbena.nio.engine;

import dev.verbena.core.upgrade.UpgradeSettings;
import dev.verbena.core.worker.SpinPolicy;

/// Polls for a short while before a thread sleeps, for as long as that pays. Belongs to one thread at a time.
public final class Spinner {
    private static final long LONGEST = UpgradeSettings.current().spinNanos();

    @SuppressWarnings("ThreadPriorityCheck")
    private final SpinPolicy policy = new SpinPolicy(System::nanoTime, Thread::yield);

    private long start;
    private long time;

    /// Begins a wait.
    public void begin() {
        start = System.nanoTime();
        time = Thread.currentThread().isVirtual() ? 0 : Math.min(LONGEST, policy.begin(start));
    }

    /// Returns whether to poll once more.
    public boolean spins() {
        long now = System.nanoTime();
        if (now - start >= time) {
            return false;
        }
        policy.yieldIfDue(now);
        Thread.onSpinWait();
        return true;
    }

    public long elapsedNanos() {
        return System.nanoTime() - start;
    }

    /// Learns from a wait that ended in a sleep.
    ///
    /// @param served whether what ended it is something that polling finds sooner
    public void slept(boolean served) {
        long waited = elapsedNanos();
        if (served || waited > LONGEST) {
            policy.missed(waited, waited <= LONGEST);
        }
    }
}
