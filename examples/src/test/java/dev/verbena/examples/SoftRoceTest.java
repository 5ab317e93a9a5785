package dev.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.examples.grpc.GrpcOnRxe;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("slow")
class SoftRoceTest {
    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void theExamplesRunOnAKernelDevice() {
        assertThat(Guest.run(new Jvm(), CPeersOnRxe.class, GrpcOnRxe.class)).isEqualTo(Lab.isExhaustive() ? 11 : 10);
    }
}
