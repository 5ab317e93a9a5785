package dev.verbena.bench.harness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.bench.harness.Result.RoundPair;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

/// The method, on programs that only report a time.
class ComparisonTest {
    private static final Workload PING_PONG = new Workload("test", Mode.PINGPONG, 8);

    private final List<String> turns = new ArrayList<>();
    private int running;

    private Program program(String name, LongSupplier nanosEach, LongUnaryOperator compilerMillisAtTurn) {
        return new Program(name, name, (_, _) -> {
            running++;
            return new RunningProgram() {
                @Override
                public Round run(long operations) {
                    long nanos = operations * nanosEach.getAsLong();
                    turns.add(name);
                    return new Round(operations, nanos, 3 * operations, compilerMillisAtTurn.applyAsLong(turns.size()));
                }

                @Override
                public void close() {
                    running--;
                }
            };
        });
    }

    private Program program(String name, LongSupplier nanosEach) {
        return program(name, nanosEach, _ -> 0);
    }

    @Test
    void aMachineThatChangesSpeedDoesNotMoveTheRatio() {
        LongSupplier level = () -> 1 + turns.size() / 7 % 4;
        var row = new Row.Paired(
                PING_PONG,
                program("ours", () -> 100 * level.getAsLong()),
                program("peer", () -> 200 * level.getAsLong()));

        Result result = Comparison.measure(List.of(row), new Options()).getFirst();

        assertThat(result.ratio()).isEqualTo(0.5);
        assertThat(result.ratioOfEachLaunch()).containsExactly(0.5, 0.5, 0.5);
        assertThat(result.garbage(RoundPair::ours)).isEqualTo(3);
        assertThat(running).isZero();
    }

    @Test
    void eachPeerRunsNextToOursForTwentyMilliseconds() {
        Program ours = program("ours", () -> 100);
        List<Row.Paired> rows = List.of("a", "b", "c").stream()
                .map(name -> new Row.Paired(PING_PONG, ours, program(name, () -> 400)))
                .toList();

        List<Result> results = Comparison.measure(rows, new Options("-1", "--rounds", "1"));

        assertThat(turns).endsWith("a", "ours", "b", "c", "ours");
        RoundPair pair = results.getLast().launches().getFirst().getFirst();
        assertThat(List.of(pair.ours().nanos(), pair.peer().nanos())).containsOnly(20_000_000L);
        assertThat(results.getLast().figure(RoundPair::ours)).isEqualTo(50);
    }

    @Test
    void warmingUpLastsUntilTheCompilerIsQuiet() {
        Program program = program("ours", () -> 100, turn -> 10 * Math.min(turn, 100));

        assertThat(new WarmUp(program.launcher().launch(PING_PONG, new Options())).run(60))
                .isTrue();
        assertThat(turns).hasSize(110);
    }
}
