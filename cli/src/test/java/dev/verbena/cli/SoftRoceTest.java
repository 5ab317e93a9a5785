package dev.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Exhaustive
class SoftRoceTest {
    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void theCommandsWorkOnAKernelDevice() {
        Cli.archiveClasses();
        assertThat(Guest.run(new Jvm(), CommandsOnRxe.class)).isEqualTo(2);
    }
}
