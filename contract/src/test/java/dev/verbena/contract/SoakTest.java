package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Network;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// A short soak. `-Dverbena.soak.full` runs 34,000 connections and 34 million messages on each transport.
@Tag("slow")
@Tag("runs-once")
class SoakTest {
    private static final boolean FULL = Boolean.getBoolean("verbena.soak.full");

    /// In 1.17 the `tcp` provider visits every endpoint in each poll, and a crowd would take hours.
    private static Jvm forCrowds() {
        assumeTrue(Lab.hasLibfabric2(), "libfabric 2 is not installed");
        return new Jvm().property("verbena.library.fabric", Lab.libfabric2());
    }

    /// Their receives are more than one of its completion queues holds.
    @Test
    void oneWorkerServesThousandsOfLibfabricEndpoints() {
        assertThat(forCrowds().run(Soak.class, "ofi:tcp", 1100, 1, 11_000).successfully())
                .hasLineCount(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "ofi:tcp"})
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void whatTheProcessHoldsStaysFlat(String transport) {
        // With the heap and the compiler's threads fixed, whatever grows is native memory.
        Jvm jvm = FULL && transport.equals("ofi:tcp") ? forCrowds() : new Jvm();
        Stream.of("-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:-UseDynamicNumberOfCompilerThreads")
                .forEach(jvm::option);
        List<String> command = FULL
                ? jvm.command(Soak.class, transport, 1000, 34, 1_000_000)
                : jvm.option("-XX:TieredStopAtLevel=1").command(Soak.class, transport, 100, 6, 10_000);
        try (Network network = new Network();
                Child soak = Child.start(network.inside(command))) {
            soak.echo();
            List<long[]> rounds = soak.finish()
                    .successfully()
                    .lines()
                    .map(line -> Stream.of(line.split(" ", -1))
                            .mapToLong(Long::parseLong)
                            .toArray())
                    .toList();
            long[] warm = rounds.get(rounds.size() / 3);
            long[] last = rounds.getLast();

            assertThat(last[0]).as("descriptors").isEqualTo(warm[0]);
            assertThat(last[1]).as("threads").isEqualTo(warm[1]);
            assertThat(last[2]).as("mappings").isLessThan(warm[2] + 30);
            assertThat(last[3]).as("files in /dev/shm").isLessThanOrEqualTo(warm[3]);
            assertThat(last[4]).as("resident KiB").isLessThan(warm[4] + (FULL ? 16_384 : 4096));
        }
    }
}
