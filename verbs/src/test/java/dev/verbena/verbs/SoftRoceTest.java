package dev.verbena.verbs;

import dev.verbena.lab.Gcc;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// Runs the classes whose names end in `OnRxe`, which need the guest's device.
@Tag("slow")
class SoftRoceTest {
    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void theApiWorksOnAKernelDevice() {
        Path plain = Gcc.standIn(
                "plain_verbs", Lab.root().resolve("verbs/target/libplainverbs.so"), "-Wl,--no-as-needed", "-libverbs");
        Guest.run(
                new Jvm().property("verbena.lab.plainVerbs", plain),
                QueuesOnRxe.class,
                MisuseOnRxe.class,
                PreparedOnRxe.class,
                ConnectionManagerOnRxe.class,
                DevicesOnRxe.class);
    }
}
