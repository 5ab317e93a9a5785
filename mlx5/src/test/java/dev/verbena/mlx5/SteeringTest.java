package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Gcc;
import dev.verbena.lab.HeaderCheck;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.mlx5.binding.DvQueues;
import dev.verbena.mlx5.binding.FlowIfc;
import dev.verbena.mlx5.binding.Stdio;
import dev.verbena.mlx5.binding.Steering;
import dev.verbena.verbs.binding.VerbsObjects;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/// Checks the bindings of steering and of libmlx5's own queues, and runs their tests on the model.
class SteeringTest {
    @Test
    void theBindingsMatchTheInstalledHeaders(@TempDir Path folder) throws IOException {
        var check = new HeaderCheck("stdio.h", "sys/mman.h", "infiniband/mlx5dv.h")
                .bindings(Steering.class, DvQueues.class, Stdio.class, VerbsObjects.class);
        assertThat(check.refuted(folder)).isEmpty();
    }

    @Test
    void theFirmwareLayoutsMatchEveryKernelsHeader(@TempDir Path folder) throws IOException, IllegalAccessException {
        var check = new HeaderCheck()
                .declare("typedef uint8_t u8;")
                .declare("#define BIT(n) (1UL << (n))")
                .declare("#define BIT_ULL(n) (1ULL << (n))")
                .declare("#define DECLARE_FLEX_ARRAY(type, name) type name[0]")
                .declare("#include <mlx5_ifc.h>");
        for (var constant : FlowIfc.class.getFields()) {
            check.claim(constant.getName() + " == " + constant.get(null));
        }
        for (Class<?> layout : FlowIfc.class.getClasses()) {
            // There, a byte stands for a bit.
            String type = "struct mlx5_ifc_" + layout.getSimpleName() + "_bits";
            for (var member : layout.getFields()) {
                if (member.get(null) instanceof MailboxField field) {
                    check.claim("offsetof(" + type + ", " + member.getName() + ") == " + field.offset())
                            .claim("sizeof(((" + type + " *) 0)->" + member.getName() + ") == " + field.width());
                } else {
                    check.claim("sizeof(" + type + ") == 8 * " + member.get(null));
                }
            }
        }
        List<Path> kernels = new ArrayList<>();
        try (var found = Files.newDirectoryStream(Path.of("/usr/src"), "linux-headers-*-common")) {
            found.forEach(kernels::add);
        }
        assertThat(kernels).isNotEmpty();
        for (Path kernel : kernels) {
            assertThat(check.refuted(folder, "-idirafter", kernel + "/include/linux/mlx5"))
                    .as("claims that %s refutes", kernel)
                    .isEmpty();
        }
    }

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void theRealLibraryCarriesQueuesKeysAndRootRules() {
        try (Model model = new Model("roce")) {
            model.run(new Jvm(), FlowsOnModel.class, RawPacketsOnModel.class, FeaturesOnModel.class);
        }
    }

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void everyArgumentReachesTheStandIn(@TempDir Path folder) {
        Path library = Gcc.standIn("recording_mlx5", folder.resolve("librecording.so"), "-Wl,--no-as-needed", "-lmlx5");
        try (Model model = new Model("roce")) {
            model.run(new Jvm().property("verbena.library.mlx5", library), RecordedOnModel.class);
        }
    }
}
