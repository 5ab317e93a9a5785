package dev.verbena.examples.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Model;
import dev.verbena.lab.Network;
import dev.verbena.lab.Release;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/// `RPing` needs a kernel device, so the release's runs in the guest, beside today's.
@Tag("slow")
@EnabledIf("dev.verbena.lab.Release#isExpected")
class ReleasedExamplesTest {
    @Test
    void theReleasesCompiledExamplesRunOnTodaysLibraries() {
        List<String> command = Release.jvmWith(List.of("examples")).command(ReleasedExamples.class);
        try (Model model = new Model("roce");
                Network network = new Network()) {
            assertThat(Child.run(network.inside(model.inside(command))).successfully())
                    .containsSubsequence(
                            Release.jar("examples").toString(),
                            "Hello from remote memory",
                            "violet",
                            "unary: hello\nserver streaming: [0, 1, 2]\nclient streaming: 1000000 bytes\ntransport: shm",
                            "10 round trips of 4096 bytes, all checked",
                            "100 round trips",
                            "200 round trips",
                            "dropped 0 frames");
        }
    }
}
