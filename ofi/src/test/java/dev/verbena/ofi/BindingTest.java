package dev.verbena.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.HeaderCheck;
import dev.verbena.ofi.binding.Constants;
import dev.verbena.ofi.binding.Exports;
import dev.verbena.ofi.binding.Since120;
import dev.verbena.ofi.binding.Since121;
import dev.verbena.ofi.binding.Structs;
import dev.verbena.ofi.binding.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("system-libfabric")
class BindingTest {
    /// `-Dverbena.lab.include=DIR` checks against another release's headers.
    @Test
    void matchesTheInstalledHeaders(@TempDir Path folder) throws IOException {
        Path include = Path.of(System.getProperty("verbena.lab.include", "/usr/include"));
        var check = new HeaderCheck("rdma/fabric.h", "rdma/fi_cm.h", "rdma/fi_rma.h", "rdma/fi_tagged.h")
                .bindings(Constants.class, Exports.class, Structs.class, Tables.class);
        if (Files.readString(include.resolve("rdma/fi_domain.h")).contains("fi_mr_dmabuf")) {
            check.bindings(Since120.class);
        }
        if (Files.readString(include.resolve("rdma/fi_endpoint.h")).contains("FI_OPT_SHARED_MEMORY_PERMITTED")) {
            check.bindings(Since121.class);
        }
        assertThat(check.refuted(folder, "-I" + include)).isEmpty();
    }
}
