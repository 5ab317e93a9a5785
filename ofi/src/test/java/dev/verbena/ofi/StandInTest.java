package dev.verbena.ofi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.Fabric;
import dev.verbena.lab.Child;
import dev.verbena.lab.Gcc;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.RoutineSignals;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Libraries and providers that this machine does not have.
@Tag("system-libfabric")
class StandInTest {
    @TempDir
    static Path folder;

    static String strict;

    @BeforeAll
    static void build() {
        strict = Lab.strictLibfabric(folder);
    }

    private static Jvm on(String library) {
        return new Jvm().property("verbena.library.fabric", library);
    }

    static final class Probe {
        public static void main(String[] arguments) {
            System.out.println(Libfabric.unavailabilityCause().getMessage());
            try (Fabric fabric = Fabric.open()) {
                System.out.println(fabric.transports());
            }
        }
    }

    @Test
    void aMissingLibraryIsAReasonAndTcpStillWorks() {
        assertThat(on("/absent/libfabric.so.1").run(Probe.class).successfully())
                .contains("/absent/libfabric.so.1: cannot open shared object file")
                .endsWith("[shm, tcp]");
    }

    @Test
    void aLibraryOfAnUnknownAbiOrTooOldIsRefused() throws IOException {
        Path source = Files.writeString(
                folder.resolve("future.c"), "int fi_version(void) { return 9 << 16; } void fi_getinfo(void) {}");
        Path versions = Files.writeString(folder.resolve("future.map"), "FABRIC_9.0 { global: *; };");
        Path future = folder.resolve("libfuture.so");
        Gcc.run("-shared", "-fPIC", "-o", future, source, "-Wl,--version-script=" + versions)
                .successfully();
        assertThat(on(future.toString()).run(Probe.class).successfully())
                .contains("no function fi_getinfo of version FABRIC_1.3");

        var old = new ProcessBuilder(on(strict).command(Probe.class));
        old.environment().put("STRICT_FABRIC_VERSION", "0x1000b");
        try (Child child = new Child(old)) {
            assertThat(child.finish().successfully()).contains("is libfabric 1.11; install 1.17 or later");
        }
    }

    static final class Registrations {
        public static void main(String[] arguments) {
            Hints hints =
                    Side.loopback("strict_endpoint", EndpointType.MSG, Capability.MESSAGES, Capability.DEVICE_MEMORY);
            try (Side side = new Side(hints, Waiting.POLL)) {
                MsgEndpoint endpoint =
                        side.domain.openMsgEndpoint(side.info, side.queue, side.fabric.openEventQueue(Waiting.POLL));
                // No such address is mapped, so touching it would end this JVM.
                DeviceMemory gpu = DeviceMemory.at(DeviceMemory.Interface.ROCR, 3, 0xdead_0000_0000L, 4096);
                MemoryRegion region = side.domain.registerKeptAliveByCaller(
                        gpu, () -> System.out.println("released"), MemoryAccess.REMOTE_READ);
                assertThatThrownBy(region::segment).hasMessageContaining("no CPU view");
                assertThatThrownBy(region::remote).hasMessageContaining("call bind first");
                assertThatThrownBy(() -> endpoint.receive(region, 0, 8, 0)).hasMessageContaining("call bind first");
                region.bind(endpoint);
                assertThat(region.remote().address()).isEqualTo(0xdead_0000_0000L);
                assertThat(region.remote().key() >>> 56)
                        .as("the provider's mark")
                        .isEqualTo(0x57);
                assertThat(endpoint.receive(region, 0, 8, 0)).isTrue();
                endpoint.close();

                DeviceMemory huge = DeviceMemory.at(DeviceMemory.Interface.SYSTEM, 0, 4096, 1L << 40);
                System.out.println(catchThrowable(() -> side.domain.registerKeptAliveByCaller(huge, () -> {}))
                        .getMessage());
            }
        }
    }

    @Test
    void deviceMemoryIsDescribedBoundAndEnabledAndARefusalNamesTheMemlockLimit() {
        List<String> command = new ArrayList<>(
                List.of("env", "STRICT_FABRIC_LOG=1", "unshare", "--map-root-user", "prlimit", "--memlock=65536"));
        command.addAll(on(strict).command(Registrations.class));
        assertThat(Child.run(command).successfully())
                .startsWith(
                        "registered iface=2 device=3 address=0xdead00000000 length=4096\nreleased\nfi_mr_regattr failed")
                .contains("1099511627776 bytes were asked for", "may pin 65536 bytes", "ulimit -l");
    }

    /// Prints one line for each fault.
    static final class Faults {
        public static void main(String[] arguments) {
            try (Side side = new Side(Side.loopback("strict", EndpointType.MSG, Capability.MESSAGES), Waiting.POLL)) {
                RoutineSignals.provoke();
                System.out.println("managed: " + side.info.describe().contains("FI_RM_ENABLED"));
                EventQueue events = side.fabric.openEventQueue(Waiting.POLL);
                System.out.println("vanished error: " + catchThrowable(events::poll));
                Address listener = side.fabric.listen(side.info, events).localAddress();
                side.domain.openMsgEndpoint(side.info, side.queue, events).connect(listener, new byte[0]);
                var request = (Event.ConnectionRequest) events.await(Duration.ofSeconds(10));
                assertThatThrownBy(() -> side.domain.openMsgEndpoint(request, side.queue, events))
                        .hasMessageStartingWith("fi_endpoint failed");
                System.out.println("client told: " + (events.await(Duration.ofSeconds(5)) instanceof Event.Failed));
            }
            try (Pair pair = new Pair("ofi:strict")) {
                MemorySegment jammed = MemorySegment.ofArray(new byte[80]);
                assertThat(pair.client.send(jammed)).isTrue();
                Pair.until(() -> pair.failure != null, pair.near, pair.far);
                System.out.println(pair.failure.kind() + ": " + pair.failure.getMessage());
            }
        }
    }

    @Test
    void aProvidersRareFaultsStrandNobody() {
        var faulty = new ProcessBuilder(on(strict).command(Faults.class));
        faulty.environment().put("STRICT_FABRIC_FAULTS", "1");
        try (Child child = new Child(faulty)) {
            assertThat(child.finish().successfully())
                    .contains("managed: true", "vanished error: null", "client told: true")
                    .containsPattern("TIMED_OUT: .*the provider has taken nothing");
        }
    }
}
