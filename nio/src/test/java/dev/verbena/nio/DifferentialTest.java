package dev.verbena.nio;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.nio.programs.RandomCalls;
import dev.verbena.nio.programs.Threads;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// The same calls must give the same results and exception types with the agent as without it.
@Tag("slow")
@Timeout(600)
class DifferentialTest {
    private static final String OPENS = "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED";
    private static final int SEEDS = Integer.getInteger("verbena.lab.nio.seeds", 30);

    @Test
    void seededCallsOnBothEnds() {
        assertSame(RandomCalls.class, SEEDS, 0, SEEDS);
    }

    @Test
    void blockedThreads() {
        assertSame(Threads.class, 150);
    }

    private static void assertSame(Class<?> program, int leastMoved, Object... arguments) {
        try (Child plain = Agents.without().option(OPENS).start(program, arguments);
                Child moved = Agents.eager().option(OPENS).start(program, arguments)) {
            List<String> expected =
                    plain.finish(Duration.ofMinutes(5)).successfully().lines().toList();
            Child.Result result = moved.finish(Duration.ofMinutes(5));
            List<String> actual = result.successfully().lines().toList();
            for (int i = 0; i < Math.min(expected.size(), actual.size()); i++) {
                assertThat(actual.get(i))
                        .as("after %s", expected.subList(Math.max(0, i - 40), i))
                        .isEqualTo(expected.get(i));
            }
            assertThat(actual).hasSameSizeAs(expected);
            assertThat(result.err().lines().filter(line -> line.endsWith("moved to shm")))
                    .hasSizeGreaterThan(leastMoved);
        }
    }
}
