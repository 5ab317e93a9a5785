package dev.verbena.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// Has programs that were written for real adapters vouch for the ConnectX model.
@Exhaustive
class ModelCheckTest {
    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void everyCheckOfTheModelPasses() {
        var command = new ProcessBuilder(Model.folder().resolve("check.sh").toString());
        command.environment().put("JAVA", Jvm.java());
        if (Lab.hasUcx()) {
            command.environment().put("UCXBIN", Lab.ucx().resolve("bin").toString());
            command.environment().put("NEW_RDMA_LIB", Lab.ucx().resolve("lib").toString());
        }

        try (Child checks = new Child(command)) {
            checks.echo();
            assertThat(checks.finish().successfully()).containsPattern("\\d\\d passed, 0 failed");
        }
    }
}
