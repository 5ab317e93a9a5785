package dev.verbena.ffi;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;

/// A holder enters and leaves without a pause, while another thread takes the guard from it.
///
/// Left to chance, two actors seldom meet within the few nanoseconds in which a missing fence shows. So the newcomer
/// waits until the holder is going round, and the holder goes on until the newcomer has finished.
@JCStressTest
@Outcome(id = "0", expect = ACCEPTABLE, desc = "No update was lost")
@Outcome(expect = FORBIDDEN, desc = "Both were inside at once, or one missed the other's writes")
@State
public class ThreadGuardStress {
    private final ThreadGuard guard = new ThreadGuard("counter");
    private volatile boolean holding;
    private volatile boolean visited;
    private int counter;
    private int holdersUpdates;

    @Actor
    public void holder() {
        guard.enter().exit();
        holding = true;
        int updates = 0;
        for (; !visited; updates++) {
            ThreadGuard.Turn turn = guard.enter();
            counter++;
            turn.exit();
        }
        holdersUpdates = updates;
    }

    @Actor
    public void newcomer() {
        while (!holding) {
            Thread.onSpinWait();
        }
        try {
            guard.runExclusively(() -> true, () -> counter++);
        } finally {
            visited = true;
        }
    }

    @Arbiter
    public void lostUpdates(I_Result result) {
        result.r1 = Integer.signum(holdersUpdates + 1 - counter);
    }
}
