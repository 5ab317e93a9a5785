package dev.verbena.examples.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Release;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/// The last release knows no staging. Today's build has the GPU, and each is a [GpuParty].
@EnabledIf("dev.verbena.lab.Release#isExpected")
class ReleaseAndGpusTest {
    @Test
    void theReleaseIsReadIntoAGpuAndIsToldToUpgradeWhenItReadsFromOne() {
        try (Child release = Release.jvmWith(Release.LIBRARIES).quickStart().start(GpuParty.class);
                Child today = new Jvm()
                        .quickStart()
                        .property("verbena.library.cuda", Gpus.standIn())
                        .start(GpuParty.class)) {
            for (String transport : List.of("tcp", "shm")) {
                release.writeLine("serve " + transport + " host");
                today.writeLine("call " + transport + " gpu " + release.readLine());
                assertThat(today.readLine()).startsWith("[1, 2, 3, 4]; closed");

                today.writeLine("serve " + transport + " gpu");
                release.writeLine("call " + transport + " host " + today.readLine());
                assertThat(release.readLine())
                        .startsWith("ACCESS")
                        .contains("is a GPU's", "upgrade Verbena", "; closed");
            }
        }
    }
}
