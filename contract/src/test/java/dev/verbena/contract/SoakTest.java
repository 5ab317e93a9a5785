package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Network;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// A short soak. `-Dverbena.lab.soak.full` runs 34,000 connections and 34 million messages on each transport.
@Tag("slow")
@Tag("runs-once")
class SoakTest {
    private static final boolean FULL = Boolean.getBoolean("verbena.lab.soak.full");
    private static final long SLACK_KIB = FULL ? 4096 : 1024;

    private static Jvm measured() {
        Jvm jvm = new Jvm();
        Holdings.JVM_OPTIONS.forEach(jvm::option);
        return jvm;
    }

    /// In 1.17 the `tcp` provider visits every endpoint in each poll, and a crowd would take hours.
    private static Jvm forCrowds() {
        assumeTrue(Lab.hasLibfabric2(), "libfabric 2 is not installed");
        return measured().property("verbena.library.fabric", Lab.libfabric2());
    }

    /// Their receives are more than one of its completion queues holds.
    @Test
    void oneWorkerServesThousandsOfLibfabricEndpoints() {
        assertThat(forCrowds()
                        .quickStart()
                        .run(Soak.class, "ofi:tcp", 1100, 1, 11_000)
                        .successfully())
                .hasLineCount(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "ofi:tcp"})
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void whatTheProcessHoldsStaysFlat(String transport) {
        Jvm jvm = FULL && transport.equals("ofi:tcp") ? forCrowds() : measured();
        List<String> command = FULL
                ? jvm.command(Soak.class, transport, 1000, 34, 1_000_000)
                : jvm.quickStart().command(Soak.class, transport, 100, 6, 10_000);
        try (Network network = new Network();
                Child soak = Child.start(network.inside(command))) {
            soak.echo();
            List<Holdings> rounds = holdings(soak.finish());
            Holdings warm = rounds.get(rounds.size() / 3);
            Holdings last = rounds.getLast();

            assertThat(last.descriptors()).as("descriptors").isEqualTo(warm.descriptors());
            assertThat(last.threads()).as("threads").isEqualTo(warm.threads());
            assertThat(last.mappings()).as("mappings").isLessThan(warm.mappings() + 30);
            assertThat(last.sharedFiles()).as("files in /dev/shm").isLessThanOrEqualTo(warm.sharedFiles());
            assertThat(last.residentKib()).as("resident KiB").isLessThan(warm.residentKib() + SLACK_KIB);
        }
    }

    @Test
    void theMeasureSeesALeak() {
        Jvm jvm = measured().quickStart();

        List<Holdings> seen = holdings(jvm.run(Leak.class, 2 * SLACK_KIB));

        assertThat(seen.getLast().residentKib() - seen.getFirst().residentKib()).isBetween(SLACK_KIB, 3 * SLACK_KIB);
    }

    private static List<Holdings> holdings(Child.Result run) {
        return run.successfully().lines().map(Holdings::parse).toList();
    }

    /// Prints its holdings before and after it leaks a number of KiB.
    static final class Leak {
        public static void main(String[] arguments) throws Exception {
            // The first measurement loads classes.
            var _ = Holdings.now().line();
            System.out.println(Holdings.now().line());
            Arena.global().allocate(1024 * Long.parseLong(arguments[0])).fill((byte) 1);
            System.out.println(Holdings.now().line());
        }
    }
}
