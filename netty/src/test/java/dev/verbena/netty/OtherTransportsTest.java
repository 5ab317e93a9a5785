package dev.verbena.netty;

import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// Netty's echo tests on the transports that need the lab.
@Tag("slow")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class OtherTransportsTest {
    private static Jvm over(String transports) {
        return new Jvm().quickStart().property("verbena.lab.netty.transports", transports);
    }

    @Test
    void theyPassOnLibfabricAndOnTheModel() {
        try (Model model = new Model("roce")) {
            model.run(over("ofi:tcp mlx5"), EchoSuiteTest.class);
        }
    }

    @Test
    @Exhaustive
    void theyPassOnVerbsInTheGuest() {
        // Netty's own time limits are not meant for an emulated processor.
        Guest.run(over("verbs").property("junit.jupiter.execution.timeout.mode", "disabled"), EchoSuiteTest.class);
    }
}
