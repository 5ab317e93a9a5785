package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Closed connections and workers hold no native memory, in a JVM whose garbage collector never runs.
@Tag("runs-once")
class NativeMemoryTest {
    private static final String[] NOTHING_HELD = {
        "connections: 0 direct bytes, 0 blocks", "workers: 0 direct bytes, 0 blocks", "collections: 0"
    };

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "ofi:tcp"})
    void closingFreesEverything(String transport) {
        assertThat(Child.run(command(transport)).successfully().lines()).contains(NOTHING_HELD);
    }

    @ParameterizedTest
    @ValueSource(strings = {"verbs", "mlx5"})
    void closingFreesEverythingOnTheModel(String transport) {
        try (Model model = new Model("ib")) {
            assertThat(Child.run(model.inside(command(transport)))
                            .successfully()
                            .lines())
                    .contains(NOTHING_HELD);
        }
    }

    private static List<String> command(String transport) {
        return new Jvm()
                .option("-XX:+DisableExplicitGC")
                .option("-XX:TieredStopAtLevel=1")
                .option("-XX:MetaspaceSize=256m")
                .option("-Xms1g")
                .option("-Xmn768m")
                .command(Churn.class, transport);
    }

    /// Opens and closes, and prints what that left behind.
    static final class Churn implements EndpointHandler {
        private static final int ROUNDS = 30;

        private final Worker worker;
        private final Listener listener;
        private int open;

        private Churn(Worker worker) {
            this.worker = worker;
            listener = worker.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), request -> {
                open++;
                worker.accept(request, this);
            });
        }

        static void main(String[] arguments) {
            try (Fabric fabric = Fabric.builder().transports(arguments[0]).open()) {
                Churn churn = new Churn(fabric.newWorker());
                churn.measure("connections", churn::connectAndClose);
                churn.measure("workers", () -> {
                    try (Worker worker = fabric.newWorker()) {
                        new Churn(worker).connectAndClose();
                    }
                });
            }
            System.out.println("collections: "
                    + ManagementFactory.getGarbageCollectorMXBeans().stream()
                            .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                            .sum());
        }

        /// The first round makes what is made only once.
        private void measure(String what, Runnable round) {
            round.run();
            settle();
            long bytes = directBytes();
            long blocks = NativeBlocks.liveBlocks();
            for (int i = 0; i < ROUNDS; i++) {
                round.run();
            }
            settle();
            System.out.println(what + ": " + (directBytes() - bytes) + " direct bytes, "
                    + (NativeBlocks.liveBlocks() - blocks) + " blocks");
        }

        /// An ended queue pair is kept for 100 ms, and then each idle poll destroys one.
        private void settle() {
            LockSupport.parkNanos(200_000_000);
            for (int i = 0; i < 10 * ROUNDS; i++) {
                worker.await(Duration.ofMillis(1));
            }
        }

        private static long directBytes() {
            return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                    .filter(pool -> pool.getName().equals("direct"))
                    .mapToLong(BufferPoolMXBean::getMemoryUsed)
                    .sum();
        }

        private void connectAndClose() {
            open++;
            Endpoint client = worker.connect(listener.address(), this);
            while (!client.isConnected()) {
                worker.await(Duration.ofMillis(20));
            }
            client.close();
            while (open > 0) {
                worker.await(Duration.ofMillis(20));
            }
        }

        @Override
        public void onMessage(Endpoint endpoint, Message message) {}

        @Override
        public void onClosed(Endpoint endpoint, TransportException cause) {
            if (cause != null) {
                cause.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
            open--;
        }
    }
}
