package dev.verbena.core.shm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/// A send and a flush race with a reader that is about to sleep.
@JCStressTest
@Outcome(id = "false, true", expect = FORBIDDEN, desc = "The reader sleeps, and nobody rings")
@Outcome(expect = ACCEPTABLE, desc = "The reader stays awake, or is woken")
@State
public class SleepStress {
    private final RingStart ring = new RingStart();

    @Actor
    public void sender(ZZ_Result result) {
        ring.send(1);
        result.r1 = ring.flag.answer(SleepFlag.DATA);
    }

    @Actor
    public void sleeper(ZZ_Result result) {
        ring.flag.ask(SleepFlag.DATA);
        result.r2 = !ring.reader.hasRecord();
    }
}
