package dev.verbena.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Fabric;
import dev.verbena.lab.Child;
import dev.verbena.lab.Gcc;
import dev.verbena.lab.Jvm;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.Rdmacm;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Hosts with no RDMA, and faults that only a stand-in can produce.
class WithoutDeviceTest {
    @TempDir
    static Path folder;

    static String scripted;

    @BeforeAll
    static void build() {
        scripted =
                Gcc.standIn("scripted_rdma", folder.resolve("libscripted.so")).toString();
    }

    static final class Survey {
        public static void main(String[] arguments) {
            System.out.println(Surveyed.verbs().reason());
            try (Fabric fabric = Fabric.open()) {
                System.out.println(fabric.transports());
            }
        }
    }

    @Test
    void aMissingLibraryOrAnEmptyListIsAReasonAndTcpStillWorks() {
        assertThat(new Jvm()
                        .property("verbena.library.ibverbs", "/absent/libibverbs.so.1")
                        .run(Survey.class)
                        .successfully())
                .contains("libibverbs could not be loaded", "/absent/libibverbs.so.1")
                .endsWith("[shm, tcp]");
        assertThat(new Jvm()
                        .property("verbena.library.ibverbs", scripted)
                        .run(Survey.class)
                        .successfully())
                .contains("finds no RDMA device")
                .endsWith("[shm, tcp]");
    }

    @Test
    void aKernelWithNoRdmaGivesNoDevicesAndAClearError() {
        assumeTrue(!Files.exists(Path.of("/sys/class/infiniband_verbs")), "this kernel has RDMA");
        assertThat(Verbs.devices()).isEmpty();
        assertThat(Ibverbs.library().load()).isEqualTo("libibverbs.so.1");
        assertThat(ConnectionManager.devices()).isEmpty();
        assertThat(Rdmacm.library().load()).isEqualTo("librdmacm.so.1");
        assertThatThrownBy(CmChannel::open).hasMessageContaining("it needs an RDMA device");
    }

    /// Prints each copy of libibverbs that is loaded, when librdmacm is the first to be asked for.
    static final class Copies {
        public static void main(String[] arguments) throws IOException {
            var _ = ConnectionManager.devices();
            var _ = Verbs.devices();
            Files.readAllLines(Path.of("/proc/self/maps")).stream()
                    .filter(line -> line.contains("/libibverbs.so"))
                    .map(line -> line.substring(line.indexOf('/')))
                    .distinct()
                    .forEach(System.out::println);
        }
    }

    @Test
    void theConnectionManagerUsesTheChosenLibibverbs() throws IOException {
        Path installed = Path.of(Gcc.run("-print-file-name=libibverbs.so.1").successfully());
        Path chosen = Files.copy(installed, folder.resolve("libibverbs.so.1")).toRealPath();

        assertThat(new Jvm()
                        .property("verbena.library.ibverbs", chosen)
                        .run(Copies.class)
                        .successfully())
                .isEqualTo(chosen.toString());
    }

    static final class Dialer {
        public static void main(String[] arguments) {
            try (CmChannel channel = CmChannel.open()) {
                CmId id = channel.openId(QueuePair.Type.RC);
                for (int i = 0; i < 8; i++) {
                    System.out.println(
                            catchThrowable(() -> channel.expect(CmEvent.Type.ESTABLISHED, Duration.ofMillis(50)))
                                    .getMessage());
                    if (i == 0) {
                        System.out.println(catchThrowableOfType(VerbsException.class, () -> id.setEce(new Ece(1, 1)))
                                .isNotSupported());
                    }
                }
                id.resolveAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 1), Duration.ZERO);
                System.out.println(catchThrowable(id::device).getMessage());
            }
        }
    }

    @Test
    void everyConnectionErrorIsNamedAnUnknownEventIsKeptAndClosingStillWorks() {
        var builder = new ProcessBuilder(
                new Jvm().property("verbena.library.rdmacm", scripted).command(Dialer.class));
        builder.environment().put("SCRIPTED_EVENTS", "1:-110 3:-113 6:-22 6:-1 7:-110 8:28 99:0");
        try (Child dialer = new Child(builder)) {
            assertThat(dialer.finish()
                            .successfully()
                            .replace("expected ESTABLISHED, but got ", "")
                            .lines())
                    .satisfiesExactly(
                            line -> assertThat(line)
                                    .startsWith("event 1 (Connection timed out): check that an RDMA device"),
                            line -> assertThat(line)
                                    .as("a missing function is not supported")
                                    .isEqualTo("true"),
                            line -> assertThat(line).startsWith("event 3 (No route to host): check the link"),
                            line -> assertThat(line).startsWith("event 6 (Invalid argument)"),
                            line -> assertThat(line)
                                    .as("the library's own -1 is no error number")
                                    .startsWith("event 6 (Input/output error)"),
                            line -> assertThat(line)
                                    .startsWith("event 7 (Connection timed out): the peer did not answer"),
                            line -> assertThat(line).startsWith("event 8 (reason 28)"),
                            line -> assertThat(line).isEqualTo("event 99"),
                            line -> assertThat(line).isEqualTo("no ESTABLISHED came within 50 ms"),
                            line -> assertThat(line).contains("device was removed"));
        }
    }
}
