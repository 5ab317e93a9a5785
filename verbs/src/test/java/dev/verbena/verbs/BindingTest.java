package dev.verbena.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.HeaderCheck;
import dev.verbena.verbs.binding.ErrnoLocation;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.Rdmacm;
import dev.verbena.verbs.binding.Scheduler;
import dev.verbena.verbs.binding.VerbsConstants;
import dev.verbena.verbs.binding.VerbsObjects;
import dev.verbena.verbs.binding.VerbsStructs;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BindingTest {
    @Test
    void matchesTheInstalledHeaders(@TempDir Path folder) throws IOException {
        var check = new HeaderCheck("infiniband/verbs.h", "rdma/rdma_cma.h", "sched.h")
                .bindings(
                        Ibverbs.class,
                        Rdmacm.class,
                        VerbsConstants.class,
                        VerbsStructs.class,
                        VerbsObjects.class,
                        ErrnoLocation.class,
                        Scheduler.class);
        assertThat(check.refuted(folder)).isEmpty();
    }
}
