package dev.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.Programs;
import dev.verbena.bench.suites.OfiSuite;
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
        List<Programs> all = List.of(
                Programs.SHM,
                Programs.UCX,
                Programs.JUCX,
                Programs.AERON,
                Programs.UNIX,
                Programs.NETTY_EPOLL,
                Programs.GRPC_SHM);
        assertThat(new Workload("stream", 256, all).run(new OfiSuite.Effort(1, 1, 0, 0)))
                .containsOnlyKeys(all)
                .allSatisfy((_, figures) -> assertThat(figures.median()).isPositive());
    }
}
