package dev.verbena.stress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Child;
import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.openjdk.jcstress.Main;

/// Runs this module's jcstress tests. `-Dverbena.lab.stress.only=PATTERN` picks among them, and
/// `-Dverbena.lab.stress.millis` sets how long each runs.
@Tag("slow")
@Timeout(value = 1, unit = TimeUnit.HOURS)
class StressTest {
    private static final int MILLIS =
            Integer.getInteger("verbena.lab.stress.millis", Lab.isExhaustive() ? 10_000 : 1000);

    @TempDir
    Path folder;

    @Test
    void noTestSeesAForbiddenOutcome() {
        run(System.getProperty("verbena.lab.stress.only", "."), "--enable-native-access=ALL-UNNAMED");
    }

    @Test
    @Exhaustive
    void theGuardHoldsWithoutTheKernelsFence() {
        run("ThreadGuardStress", "--illegal-native-access=deny");
    }

    private void run(String pattern, String nativeAccess) {
        assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "two actors need two cores");
        List<String> command = new ArrayList<>(List.of(Jvm.java()));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        // One JVM for each test, where jcstress would start dozens to try every pair of compilers.
        command.addAll(List.of("-t", pattern, "-jvmArgs", nativeAccess, "-sc", "false", "-af", "NONE"));
        command.addAll(List.of("-c", "2", "-f", "1", "-fsm", "1", "-iters", "1", "-time", String.valueOf(MILLIS)));
        // A round is never cut short, and on a busy machine a long one overruns the time by far.
        command.addAll(List.of("-strideCount", "2"));
        try (Child child = new Child(new ProcessBuilder(command).directory(folder.toFile()))) {
            String report = child.finish(Duration.ofHours(1)).successfully();
            // jcstress also exits with 0 if it found no test, or skipped one.
            assertThat(report).containsPattern("Results: ([1-9]\\d*) planned; \\1 passed");
        }
    }
}
