package dev.verbena.contract;

import dev.verbena.contract.cluster.ClusterOnRxe;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Tests;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// The whole suite, on the transports that need a kernel RDMA device.
@Tag("slow")
@Tag("runs-once")
class SoftRoceTest {
    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void theSuitePassesInTheGuest() {
        String transports =
                System.getProperty("verbena.lab.contract.guest", Lab.isExhaustive() ? "verbs ofi:verbs" : "verbs");
        Tests tests = Contract.onAdapter(ClusterOnRxe.class, FaultsOnRxe.class)
                .maySkip("GpuMemoryTest", "GpuRulesTest", "MemoryTest#offsetsHave64Bits");
        if (transports.contains("ofi:verbs")) {
            tests = tests.maySkip("FlowTest#bothEndsSayWhyAClosedShareEndedTheirConnection");
        }
        if (!Lab.isExhaustive()) {
            tests = tests.maySkip("ThreadsTest#operationsAllocateNothingOnceWarm");
        }
        Guest.run(
                new Jvm().property("verbena.lab.contract.transports", transports),
                List.of(GuestRehearsal.class),
                tests);
    }
}
