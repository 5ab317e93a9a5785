package dev.verbena.core.shm;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReadPauseTest {
    private long now;
    private final ReadPause pause = new ReadPause(() -> now);

    private void stream() {
        for (int i = 0; i < ReadPause.BUSY_POLLS; i++) {
            assertThat(pause.isOn()).isFalse();
            pause.read(16, true);
        }
        assertThat(pause.isOn()).isTrue();
        now += ReadPause.NANOS;
        assertThat(pause.isOn()).isFalse();
    }

    @Test
    void itGoesOnOnlyWhileMuchGathersInEachPause() {
        stream();
        pause.read(ReadPause.LEAST_BYTES, true);
        assertThat(pause.isOn()).isTrue();

        pause.read(ReadPause.LEAST_BYTES - 1, true);
        stream();
    }

    @Test
    void aReplyOrAReaderThatIsFarBehindEndsIt() {
        stream();
        pause.read(ReadPause.MOST_BYTES, true);
        assertThat(pause.isOn()).isFalse();

        pause.read(ReadPause.LEAST_BYTES, false);
        stream();
    }
}
