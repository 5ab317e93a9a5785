package dev.verbena.core.shm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.verbena.ffi.RawMemory;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJ_Result;

/// A reader that sees a record's header sees its body, and never takes old bytes for the next header.
@JCStressTest
@Outcome(id = "-1, 0", expect = ACCEPTABLE, desc = "Nothing has come yet")
@Outcome(id = "42, 0", expect = ACCEPTABLE, desc = "The message, and nothing after it")
@Outcome(expect = FORBIDDEN, desc = "A header before its body, or an imitation")
@State
public class RingStress {
    private static final long NEXT_HEADER = RingLayout.headerOf(RingLayout.PACKED, 16, RingLayout.MESSAGE);

    private final RingStart ring = new RingStart();

    public RingStress() {
        RawMemory.setLong(ring.writer.messages.position() + 16, NEXT_HEADER);
    }

    @Actor
    public void writer() {
        ring.send(42);
    }

    @Actor
    public void reader(JJ_Result result) {
        boolean arrived = ring.reader.hasRecord();
        result.r1 = arrived ? ring.wordAt(8) : -1;
        result.r2 = arrived && ring.wordAt(16) == NEXT_HEADER ? 1 : 0;
    }
}
