package dev.verbena.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClockSamplerTest {
    private final ClockSampler pacer = new ClockSampler();

    @Test
    void aWorkerThatIsPolledSeldomAlwaysReadsTheClock() {
        for (long poll = 1; poll < 100; poll++) {
            assertThat(pacer.skips()).isFalse();
            pacer.saw(poll * 1_000_000);
        }
    }

    @Test
    void aSpinningWorkerSkipsUntilItSlowsDownOrSleeps() {
        pacer.saw(1_000_000);
        pacer.saw(1_000_050);
        assertThat(skipped()).isEqualTo(31);
        pacer.saw(1_002_000);
        pacer.reset();
        assertThat(skipped()).isZero();
        pacer.saw(2_000_000);
        assertThat(skipped()).isZero();
    }

    private long skipped() {
        return Stream.generate(pacer::skips).takeWhile(skips -> skips).count();
    }
}
