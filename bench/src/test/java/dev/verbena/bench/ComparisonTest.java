package dev.verbena.bench;

import org.junit.jupiter.params.provider.CsvSource;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import static org.assertj.core.api.Assertions.assertThat;

/// Keeps both halves of the benchmark running. It judges no speed.
class ComparisonTest {
    @ParameterizedTest
    @CsvSource({"shm, tagged, 65536", "tcp, send, 8", "tcp, write, 1048576"})
    void bothSidesCompleteTheSameWork(String provider, String mode, int size, @TempDir Path folder) {
        var row = new Comparison.Case(provider, mode, size, 1);
        List<Comparison.Figures> both = Comparison.measure(row, Comparison.compile(folder), "libfabric.so.1", 1, false);
        assertThat(both).hasSize(2).allMatch(figures -> figures.median() > 0);
        assertThat(both.getFirst().operations()).isEqualTo(both.getLast().operations());
    }
}
