package dev.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Keeps every program of the benchmark running. Each checks its own completions, and no speed is judged.
@Tag("slow")
class PostCostTest {
    @Test
    void everyProgramCompletesItsBursts(@TempDir Path folder) {
        assertThat(PostCost.measure(folder, new PostCost.Effort(1, 1, 1, Duration.ZERO))
                        .values())
                .hasSize(9)
                .allMatch(rounds ->
                        rounds.getFirst().post() > 0 && rounds.getFirst().poll() > 0);
    }
}
