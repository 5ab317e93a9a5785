package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.contract.cluster.ClusterOnRxe;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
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
        Jvm jvm = new Jvm()
                .property(
                        "verbena.lab.contract.transports",
                        System.getProperty(
                                "verbena.lab.contract.guest", Lab.isExhaustive() ? "verbs ofi:verbs" : "verbs"));
        assertThat(Guest.run(
                        jvm,
                        List.of(GuestRehearsal.class),
                        Stream.concat(Stream.of(Contract.suite()), Stream.of(ClusterOnRxe.class, FaultsOnRxe.class))
                                .toArray(Class<?>[]::new)))
                .isPositive();
    }
}
