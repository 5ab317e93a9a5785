package dev.verbena.contract.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Fabric;
import dev.verbena.Worker;
import dev.verbena.lab.Child;
import dev.verbena.lab.Gcc;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.lab.Tests;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Starts what needs a JVM on a model with eight devices.
@Tag("slow")
@Tag("runs-once")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ClusterTest {
    @TempDir
    Path folder;

    private static Model model(String link) {
        return new Model(link).with("MLX5SIM_DEVICES", 8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"roce", "ib"})
    void portsSettingsAndRailsWork(String link) {
        try (Model model =
                model(link).with("MLX5SIM_LOG", folder.resolve("log")).with("MLX5SIM_LOG_OBJECTS", 1)) {
            // A survey by libfabric would leave every device open.
            Jvm jvm = new Jvm().quickStart().property("verbena.library.fabric", "absent.so");
            Tests tests = Tests.of(PortsOnModel.class, SettingsOnModel.class, RailsOnModel.class);
            model.run(
                    jvm,
                    link.equals("roce")
                            ? tests.maySkip("PortsOnModel#aPartitionThatCannotWorkIsExplained")
                            : tests.maySkip(
                                    "PortsOnModel#connectionsSpreadOverTheFastestAndNearestPorts",
                                    "PortsOnModel#anUnreadableGidIsListed"));
        }
    }

    /// Listens until its input ends, or connects to a port and says how that went.
    static final class OneEnd {
        private OneEnd() {}

        static void main(String[] port) throws IOException {
            try (Fabric fabric = Fabric.builder()
                    .transports("verbs,tcp")
                    .closeTimeout(Duration.ofMillis(1))
                    .open()) {
                Worker worker = fabric.newWorker();
                Ends.End end = new Ends.End();
                InetAddress host = InetAddress.getLoopbackAddress();
                long start = System.nanoTime();
                if (port.length == 0) {
                    System.out.println(
                            worker.listen(new InetSocketAddress(host, 0), request -> worker.accept(request, end))
                                    .address()
                                    .getPort());
                } else {
                    worker.connect(new InetSocketAddress(host, Integer.parseInt(port[0])), end);
                }
                while (end.endpoint == null && end.failure == null) {
                    worker.await(Duration.ofSeconds(1));
                }
                System.out.println(end.messageLane() + " after " + (System.nanoTime() - start) / 1_000_000 + " ms "
                        + end.endpoint.passedOver());
            }
        }
    }

    /// Each JVM has a model of its own, so that its ports are up and reach nobody.
    @Test
    void eightDeadPortsLeaveTimeForTcp() {
        Jvm jvm = new Jvm().quickStart();
        try (Model far = model("roce");
                Model near = model("roce");
                Child server = Child.start(far.inside(jvm.command(OneEnd.class)))) {
            String outcome = Child.run(near.inside(jvm.command(OneEnd.class, server.readLine())))
                    .successfully();

            System.out.println(outcome);
            assertThat(outcome)
                    .startsWith("messages over tcp")
                    .contains("nothing came through it within 1 s")
                    .contains(IntStream.range(0, 8)
                            .mapToObj(i -> "mlx5_" + i + ":1 to")
                            .toList());
        }
    }

    /// Makes and breaks connections in mid-stream, and says whether their buffers came back.
    static final class Churn {
        private Churn() {}

        static void main() {
            try (Ends ends = new Ends(Ends.on("verbs", "mlx5_0"), Ends.on("verbs", "mlx5_1"))) {
                for (int i = 0; i < 40; i++) {
                    ends.connect().until(() -> ends.client.endpoint.send(new byte[64]));
                    ends.until(() -> ends.server.messages == 1);
                    // A queue pair is destroyed a tenth of a second after its end.
                    long end = System.nanoTime() + (i % 10 == 0 ? 200_000_000 : 0);
                    ends.until(() -> System.nanoTime() - end > 0);
                }
                System.out.println("allocated " + ends.far.memory().allocated());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"broadcom", "no_srq_left", "small_srq"})
    void anotherVendorsLimitsAreWorkedAround(String kind) {
        Path library =
                Gcc.standIn("plain_verbs", folder.resolve("libplainverbs.so"), "-Wl,--no-as-needed", "-libverbs");
        try (Model model = new Model("ib").with("PLAIN_VERBS", kind)) {
            List<String> lines = Child.run(model.inside(new Jvm()
                            .quickStart()
                            .property("verbena.library.ibverbs", library)
                            .command(Churn.class)))
                    .successfully()
                    .lines()
                    .toList();

            assertThat(lines)
                    .filteredOn("inline 124"::equals)
                    .as("once for each fabric")
                    .hasSize(2);
            assertThat(lines).filteredOn("inline 96"::equals).hasSize(80);
            assertThat(Long.parseLong(lines.getLast().substring("allocated ".length())))
                    .as("far less than 40 connections' buffers")
                    .isLessThan(6 << 20);
        }
    }
}
