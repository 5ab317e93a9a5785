package dev.verbena.core.worker;

import static dev.verbena.core.worker.SpinPolicy.LONGEST_REST;
import static dev.verbena.core.worker.SpinPolicy.LONGEST_SPIN;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpinPolicyTest {
    private static final long MICROSECOND = 1000;
    private static final long POLL_NANOS = 100;

    private long now = -5_000_000;
    private long yieldNanos = 800;
    private long yields;
    private long spunNanos;
    private long sleeps;
    private final SpinPolicy policy = new SpinPolicy(() -> now, () -> {
        yields++;
        now += yieldNanos;
    });

    /// Waits as a worker does, for work that comes after a gap. The counters cover only this call.
    private void serve(int times, long gapNanos) {
        yields = 0;
        spunNanos = 0;
        sleeps = 0;
        for (int i = 0; i < times; i++) {
            long start = now;
            long spin = policy.begin(start);
            while (now - start < Math.min(spin, gapNanos)) {
                policy.yieldIfDue(now);
                now += POLL_NANOS;
                spunNanos += POLL_NANOS;
            }
            if (now - start < gapNanos) {
                sleeps++;
                now = start + gapNanos;
                policy.missed(gapNanos, true);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {2, 40, 240})
    void itLearnsToSpinForWorkThatComesSoon(long gapMicros) {
        assertThat(policy.begin(now)).isZero();
        serve(6, gapMicros * MICROSECOND);
        serve(100, gapMicros * MICROSECOND);
        assertThat(sleeps).isZero();
        assertThat(policy.begin(now)).isLessThanOrEqualTo(LONGEST_SPIN);
    }

    @Test
    void itStopsSpinningWhenWorkComesLate() {
        serve(10, 240 * MICROSECOND);
        serve(5, 300 * MICROSECOND);
        serve(100, 300 * MICROSECOND);
        assertThat(spunNanos).isZero();
    }

    @Test
    void oneLateAnswerDoesNotUndoWhatItLearned() {
        serve(10, 240 * MICROSECOND);
        serve(1, 5000 * MICROSECOND);
        serve(10, 100 * MICROSECOND);
        assertThat(sleeps).isZero();
    }

    @Test
    void shortWaitsThatTimeOutDoNotKeepItSpinning() {
        serve(10, 240 * MICROSECOND);
        for (int i = 0; i < 5; i++) {
            policy.missed(10 * MICROSECOND, false);
        }
        assertThat(policy.begin(now)).isZero();
    }

    @Test
    void anAnswerThatComesAtOnceMeetsNoYield() {
        serve(100, 2 * MICROSECOND);
        assertThat(yields).isZero();
    }

    @Test
    void onASharedCoreItYieldsBeforeEveryPollUntilItIsAloneAgain() {
        serve(10, 50 * MICROSECOND);
        yieldNanos = 10 * MICROSECOND;
        serve(1, 50 * MICROSECOND);
        serve(100, 50 * MICROSECOND);
        assertThat(spunNanos).isEqualTo(yields * POLL_NANOS);

        yieldNanos = 800;
        serve(100, 2 * MICROSECOND);
        assertThat(yields).isOne();
    }

    @Test
    void itAlmostNeverSpinsWhileYieldsLoseTimeSlicesAndResumesAfterwards() {
        long gap = 100 * MICROSECOND;
        serve(10, gap);
        yieldNanos = 3000 * MICROSECOND;
        serve(20_000, gap);
        assertThat(spunNanos + yields * yieldNanos).isLessThan(20_000 * gap / 25);

        yieldNanos = 800;
        serve((int) (LONGEST_REST / gap) + 10, gap);
        serve(100, gap);
        assertThat(sleeps).isZero();
    }

    @Test
    void aPauseNowAndThenCostsNoRest() {
        long gap = 100 * MICROSECOND;
        serve(10, gap);
        for (int i = 0; i < 20; i++) {
            yieldNanos = 3000 * MICROSECOND;
            serve(1, gap);
            yieldNanos = 800;
            serve(100, gap);
            assertThat(sleeps).isZero();
        }
    }
}
