package dev.verbena.contract;

import dev.verbena.contract.cluster.ClusterOnRxe;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Tests;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// The whole suite, on the transports that need a kernel RDMA device.
@Tag("slow")
@Tag("runs-once")
class SoftRoceTest {
    /// Each has a boot of its own, since together they would outlast one.
    static String[] transports() {
        return System.getProperty("verbena.lab.contract.guest", Lab.isExhaustive() ? "verbs ofi:verbs" : "verbs")
                .split(" ", -1);
    }

    @ParameterizedTest
    @MethodSource("transports")
    @Timeout(value = 2, unit = TimeUnit.HOURS) // The guest has a limit of its own.
    void theSuitePassesInTheGuest(String transport) {
        // The faults come last, since they leave the guest's connection manager broken.
        Tests tests = (transport.equals("verbs")
                        ? Contract.onAdapter(OfiVerbsOnRxe.class, ClusterOnRxe.class, FaultsOnRxe.class)
                        : Contract.onAdapter(FaultsOnRxe.class))
                .maySkip("GpuMemoryTest", "GpuRulesTest", "MemoryTest#offsetsHave64Bits");
        if (transport.equals("ofi:verbs")) {
            tests = tests.maySkip("FlowTest#bothEndsSayWhyAClosedShareEndedTheirConnection");
        }
        if (!Lab.isExhaustive()) {
            tests = tests.maySkip("ThreadsTest#operationsAllocateNothingOnceWarm");
        }
        Guest.run(
                new Jvm().property("verbena.lab.contract.transports", transport), List.of(GuestRehearsal.class), tests);
    }
}
