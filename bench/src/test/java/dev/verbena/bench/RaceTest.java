package dev.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Lab;
import java.util.List;
import org.junit.jupiter.api.Test;

/// Keeps each peer's program running. It judges no speed.
@Exhaustive
class RaceTest {
    @Test
    void everyKindOfProgramFinishesAStream() {
        assumeTrue(Lab.hasUcx(), "UCX is not installed");
        List<Contestant> all = List.of(
                Contestant.SHM,
                Contestant.UCX,
                Contestant.JUCX,
                Contestant.AERON,
                Contestant.UNIX,
                Contestant.NETTY_EPOLL,
                Contestant.GRPC_SHM);
        assertThat(new Race("stream", 256, all).run(new Comparison.Effort(1, 1, 0, 0)))
                .containsOnlyKeys(all)
                .allSatisfy((_, figures) -> assertThat(figures.median()).isPositive());
    }
}
