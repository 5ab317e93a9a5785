package dev.verbena.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClockSamplerTest {
    private final ClockSampler sampler = new ClockSampler();

    @Test
    void aWorkerThatIsPolledSeldomAlwaysReadsTheClock() {
        for (long poll = 1; poll < 100; poll++) {
            assertThat(sampler.skips(0)).isFalse();
            sampler.saw(poll * 1_000_000);
        }
    }

    @Test
    void aSpinningWorkerSkipsUntilItSlowsDownOrSleeps() {
        sampler.saw(1_000_000);
        sampler.saw(1_000_050);
        assertThat(skipped()).isEqualTo(127);
        sampler.saw(1_002_000);
        sampler.reset();
        assertThat(skipped()).isZero();
        sampler.saw(2_000_000);
        assertThat(skipped()).isZero();
    }

    @Test
    void aStepOfTheCoarseClockEndsTheSkipping() {
        sampler.saw(1_000_000);
        sampler.saw(1_000_050);
        assertThat(sampler.skips(0)).isTrue();
        assertThat(sampler.skips(4_000_000)).isFalse();
    }

    private long skipped() {
        return Stream.generate(() -> sampler.skips(0)).takeWhile(skips -> skips).count();
    }
}
