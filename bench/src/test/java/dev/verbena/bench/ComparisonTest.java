package dev.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.bench.harness.Figures;
import dev.verbena.bench.suites.OfiSuite;
import dev.verbena.lab.Exhaustive;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Keeps all halves of the benchmark running. It judges no speed.
@Exhaustive
class ComparisonTest {
    @ParameterizedTest
    @CsvSource({"shm, tagged, 65536", "tcp, send, 8", "tcp, write, 1048576"})
    void everySideCompletesTheSameWork(String provider, String mode, int size, @TempDir Path folder) {
        var row = new OfiSuite.Case(provider, mode, size, 1);
        List<Figures> all =
                OfiSuite.measure(row, OfiSuite.compile(folder), "libfabric.so.1", new OfiSuite.Effort(1, 1, 0, 0));
        assertThat(all).hasSize(3).allMatch(figures -> figures.median() > 0);
        assertThat(all.getFirst().operations()).isEqualTo(all.getLast().operations());
    }
}
