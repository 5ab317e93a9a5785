package dev.verbena.mlx5;

import dev.verbena.lab.Gpus;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.lab.Tests;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// Runs [StreamsOnModel], on the stand-in, or under `scripts/check-gpu.sh` on a real GPU.
@Tag("slow")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class GpuStreamsTest {
    @Test
    void streamsRingAndWait() {
        try (Model model = new Model("roce")) {
            Jvm jvm = new Jvm().property("verbena.library.cuda", Gpus.library());
            Tests tests = Tests.of(StreamsOnModel.class);
            // With a real GPU, each test skips its case with the rings on the GPU.
            model.run(jvm, Gpus.areReal() ? tests.maySkip("StreamsOnModel") : tests);
        }
    }
}
