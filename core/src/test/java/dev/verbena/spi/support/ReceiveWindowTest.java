package dev.verbena.spi.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.longs;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReceiveWindowTest {
    private static final int FLOOR = 4;
    private static final int CEILING = 32;

    @Test
    void creditsNeverExceedBuffersNeverRunDryAndNeedFewMessagesOfTheirOwn() {
        qt().withFixedSeed(1).withExamples(300).forAll(longs().all()).checkAssert(seed -> {
            Random random = new Random(seed);
            ReceiveWindow window = new ReceiveWindow(new ReceiveWindow.Pool(FLOOR, CEILING, random.nextInt(2)));
            Queue<Integer> returning = new ArrayDeque<>();
            int credits = FLOOR;
            int buffers = FLOOR;
            int held = 0;
            for (int step = 0; step < 500; step++) {
                int choice = random.nextInt(7);
                if (choice < 3 && credits > 0) {
                    window.arrived(1, --credits == 0);
                    held++;
                } else if (choice < 6 && held > 0) {
                    held--;
                    buffers += window.consumed(1);
                } else if (!returning.isEmpty()) {
                    credits += returning.remove();
                }
                if (window.isDue()) {
                    returning.add(window.owed());
                    window.paid();
                }
                assertThat(credits + held).isLessThanOrEqualTo(buffers);
                assertThat(credits + held + returning.size()).isPositive();
                assertThat(returning).hasSizeLessThanOrEqualTo(ReceiveWindow.MOST_RETURNS_IN_FLIGHT);
            }
        });
    }

    @Test
    void thePoolBoundsGrantsAndGetsThemBack() {
        ReceiveWindow.Pool pool = new ReceiveWindow.Pool(FLOOR, CEILING, 1);
        List<ReceiveWindow> windows =
                Stream.generate(() -> new ReceiveWindow(pool)).limit(3).toList();
        windows.forEach(window -> window.arrived(FLOOR, true));
        assertThat(windows.get(0).consumed(1)).isEqualTo(CEILING - FLOOR);
        assertThat(windows.get(1).consumed(1)).isZero();
        windows.get(0).close();
        assertThat(windows.get(2).consumed(1)).isEqualTo(CEILING - FLOOR);
        assertThatThrownBy(() -> windows.get(1).arrived(1, false)).hasMessageContaining("more than it had credit for");
    }
}
