package dev.verbena.ofi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.ffi.NativeLibrary;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.RoutineSignals;
import dev.verbena.ofi.internal.ShmNames;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/// What libfabric would do to a JVM, and must not.
class SurvivalTest {
    private static Side shm() {
        return new Side(
                new Hints().provider("shm").endpointType(EndpointType.RDM).capabilities(Capability.TAGGED),
                Waiting.BLOCK);
    }

    /// Loads libfabric, and any other library, while another thread takes the JVM's routine signals.
    static final class Host {
        public static void main(String[] arguments) throws InterruptedException {
            AtomicBoolean loaded = new AtomicBoolean();
            Thread busy = Thread.ofPlatform().start(() -> {
                do {
                    RoutineSignals.provoke();
                } while (!loaded.get());
            });
            Side side = shm();
            for (String other : arguments) {
                new NativeLibrary("other", List.of(other), "", Map.of()).load();
            }
            loaded.set(true);
            busy.join();
            Address name = side.domain
                    .openRdmEndpoint(side.info, side.domain.openAddressVector(side.queue))
                    .localAddress();
            RoutineSignals.provoke();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
            System.out.println(ShmNames.fileOf(name));
            Thread.sleep(60_000);
        }
    }

    @Test
    void theJvmKeepsItsSignalsAndShmKeepsItsFileUntilTheEnd() {
        try (Child host = new Jvm().start(Host.class, "libucs.so.0")) {
            Path file = Path.of(host.readLine());
            assertThat(file).exists();
            host.signal("TERM");
            assertThat(host.finish()).isEqualTo(new Child.Result(143, file + "\nhook ran", ""));
            assertThat(file).doesNotExist();
        }
    }

    @Test
    void shmRefusesThePeersThatWouldCrashIt() {
        try (Side side = shm()) {
            AddressVector peers = side.domain.openAddressVector(side.queue);
            Address own = side.domain.openRdmEndpoint(side.info, peers).localAddress();
            assertThatThrownBy(() -> peers.insert(own)).hasMessageContaining("two endpoints of one process");
            assertThatThrownBy(() -> peers.insert(Address.of(own.format(), "fi_shm://gone".getBytes(UTF_8))))
                    .hasMessageContaining("is missing");
            assertThat(side.queue.await(Duration.ofMillis(50), side)).isZero();
        }
    }
}
