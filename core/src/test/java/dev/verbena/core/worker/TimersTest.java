package dev.verbena.core.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TimersTest {
    private static final long MILLISECOND = 1_000_000;

    private long systemNanos = -77 * MILLISECOND;
    private final Timers timers = new Timers(() -> systemNanos);
    private final List<Long> toldMillis = new ArrayList<>();

    private void pollAfter(long millis) {
        systemNanos += millis * MILLISECOND;
        timers.tickIfDue(systemNanos);
    }

    private boolean note(long elapsedNanos) {
        return toldMillis.add(elapsedNanos / MILLISECOND);
    }

    @Test
    void aNewcomerIsNotChargedForTheTimeBeforeItCame() {
        timers.watch(_ -> true);
        systemNanos += 900 * MILLISECOND;
        timers.watch(this::note);
        pollAfter(28);
        pollAfter(20);
        assertThat(toldMillis).containsExactly(28L, 20L);
    }

    @Test
    void aLongGapBetweenPollsCountsAsOneSecond() {
        systemNanos += 5000 * MILLISECOND;
        timers.watch(this::note);
        pollAfter(60_000);
        assertThat(toldMillis).containsExactly(1000L);
    }

    @Test
    void aDeadlineNeverPassesEarlyWhateverGapCameBeforeIt() {
        timers.watch(_ -> true);
        for (long gap : new long[] {0, 19, 900, 1100, 60_000}) {
            systemNanos += gap * MILLISECOND;
            long deadline = timers.deadlineIn(900 * MILLISECOND);
            pollAfter(0);
            pollAfter(899);
            assertThat(timers.hasPassed(deadline)).isFalse();
            pollAfter(20);
            assertThat(timers.hasPassed(deadline)).isTrue();
        }
        assertThat(timers.hasPassed(timers.deadlineIn(Long.MAX_VALUE))).isFalse();
    }

    @Test
    void skippedTimeCountsInFullAtTheNextPoll() {
        timers.watch(this::note);
        timers.skip(60_000 * MILLISECOND);
        pollAfter(0);
        assertThat(toldMillis).containsExactly(60_000L);
    }

    @Test
    void aTickThatThrowsLosesNoTimerAndHoldsUpNoOther() {
        timers.watch(_ -> false);
        timers.watch(_ -> {
            throw new OutOfMemoryError("staged");
        });
        timers.watch(this::note);
        assertThatThrownBy(() -> pollAfter(20)).hasMessage("staged");
        assertThatThrownBy(() -> pollAfter(30)).hasMessage("staged");
        assertThat(toldMillis).containsExactly(20L, 30L);
    }

    @Test
    void thoseWhomATickWatchesWaitForTheNextRound() {
        timers.watch(_ -> {
            IntStream.range(0, 100).forEach(_ -> timers.watch(elapsed -> !note(elapsed)));
            return false;
        });
        pollAfter(20);
        assertThat(toldMillis).isEmpty();
        pollAfter(25);
        assertThat(toldMillis).hasSize(100).containsOnly(25L);
        assertThat(timers.isIdle()).isTrue();
    }
}
