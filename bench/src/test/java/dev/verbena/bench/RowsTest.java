package dev.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.bench.harness.Comparison;
import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.Row;
import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Keeps each kind of program running. It judges no speed.
class RowsTest {
    private static List<Row> select(Options options) {
        return options.select(Main.rows(options));
    }

    @Test
    void aRowsNamePicksThatRowAlone() {
        List<Row> all = select(new Options("--gpu", "stand-in"));
        for (Row row : all) {
            assertThat(new Options(row.name()).select(all)).containsExactly(row);
        }
    }

    @Test
    void everySelectorOfTheHeadlinePicksARow() {
        assertThat(select(Main.parse("headline"))).extracting(Row::name).contains("core/stream/8/shm/aeron");
    }

    @ParameterizedTest
    @ValueSource(strings = {"stream/9", "--fast", "--rounds", "--rounds 0", "--launches many", "--gpu yes"})
    void aWrongCommandLineIsRefused(String line) {
        assertThatIllegalArgumentException().isThrownBy(() -> select(new Options(line.split(" ", -1))));
    }

    @Exhaustive
    @ParameterizedTest
    @ValueSource(
            strings = {
                "stream/256/aeron stream/256/ucx stream/256/ucx-am stream/256/jucx stream/256/unix",
                "system/pingpong/64k/tagged:shm/c",
                "system/stream/c-threaded --mixed",
                "system/write/c",
                "batch",
                "blocking/pingpong blocking/stream",
                "grpc/stream/shm",
                "--gpu stand-in gpu/queue",
                "--gpu stand-in gpu/write/1m",
                "netty/busy"
            })
    void bothSidesFinishARound(String rows) {
        assumeTrue(Lab.hasUcx() || !rows.contains("ucx"), "UCX is not installed");
        assumeTrue(Gpus.hasHeader() || !rows.contains("gpu"), "cuda.h is not installed");
        Options options = new Options(("-1 --rounds 1 --warm-up 0 " + rows).split(" ", -1));

        assertThat(Comparison.measure(
                        select(options).stream().map(Row.Paired.class::cast).toList(), options))
                .allMatch(result -> result.ratio() > 0);
    }

    @Exhaustive
    @Test
    void messagesInFlightAreCountedOnTheModel() throws IOException {
        Options options = new Options("in-flight/verbs");

        assertThat(((Row.Single) select(options).getFirst()).measurement().take(options))
                .hasSize(2)
                .allMatch(figure -> figure.value() > 0);
    }
}
