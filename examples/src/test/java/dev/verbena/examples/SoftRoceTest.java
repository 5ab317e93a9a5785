package dev.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.examples.grpc.GrpcOnRxe;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Release;
import dev.verbena.lab.Tests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("slow")
class SoftRoceTest {
    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void theExamplesRunOnAKernelDevice() throws IOException {
        Jvm jvm = new Jvm();
        Tests tests = Tests.of(CPeersOnRxe.class, GrpcOnRxe.class);
        if (Release.isExpected()) {
            // The guest sees the checkout, but not the cache.
            Path copy = Lab.root().resolve("examples/target/released-examples.jar");
            jvm.property(
                    CPeersOnRxe.RELEASED_EXAMPLES,
                    Files.copy(Release.jar("examples"), copy, StandardCopyOption.REPLACE_EXISTING));
        } else {
            tests = tests.maySkip("CPeersOnRxe#theReleasesCompiledRpingRunsOnTodaysLibraries");
        }
        assertThat(Guest.run(jvm, List.of(), tests))
                .isEqualTo(10 + (Release.isExpected() ? 1 : 0) + (Lab.isExhaustive() ? 1 : 0));
    }
}
