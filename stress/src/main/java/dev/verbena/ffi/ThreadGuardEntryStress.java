package dev.verbena.ffi;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/// Two threads enter at once, and each takes a number. One that is refused reports 0.
@JCStressTest
@Outcome(
        id = {"1, 2", "2, 1"},
        expect = ACCEPTABLE,
        desc = "One after the other")
@Outcome(
        id = {"1, 0", "0, 1"},
        expect = ACCEPTABLE,
        desc = "One was refused")
@Outcome(expect = FORBIDDEN, desc = "Both were inside at once, or both were refused")
@State
public class ThreadGuardEntryStress {
    private final ThreadGuard guard = new ThreadGuard("counter");
    private int counter;

    @Actor
    public void first(II_Result result) {
        result.r1 = takeNumber();
    }

    @Actor
    public void second(II_Result result) {
        result.r2 = takeNumber();
    }

    private int takeNumber() {
        try {
            ThreadGuard.Turn turn = guard.enter();
            int number = ++counter;
            turn.exit();
            return number;
        } catch (IllegalStateException inUse) {
            return 0;
        }
    }
}
