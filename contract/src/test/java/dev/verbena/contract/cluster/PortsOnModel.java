package dev.verbena.contract.cluster;

import static dev.verbena.contract.cluster.Ends.on;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaDevice;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.ModelControl;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Choosing among ports, proving paths, and following the host.
class PortsOnModel extends OnCluster {
    private static final byte FETCH_AND_ADD = 0x12;
    private static final int LOCAL_OPERATION_ERROR = 0x02;

    @Test
    void connectionsSpreadOverTheFastestAndNearestPorts() {
        assumeTrue(ModelControl.isRoce(), "the partitions of InfiniBand keep some ports apart");
        Ends ends = open("auto", "mlx5_0");

        Set<String> used = Stream.generate(
                        () -> ends.connect().client.messageLane().device())
                .limit(12)
                .collect(Collectors.toSet());

        assertThat(used).hasSizeGreaterThan(3).doesNotContain("mlx5_5", "mlx5_6");
    }

    /// The stand-in's GPU 0 shares a switch with `mlx5_2`, and its GPU 1 only a NUMA node with `mlx5_6`.
    @ParameterizedTest
    @CsvSource({"0, mlx5_2", "1, mlx5_6"})
    void connectionsPreferTheAdapterNearestAGpuWhileItIsOpen(int ordinal, String nearest) {
        Gpus.use();
        Ends ends = open("auto", "mlx5_0");
        Stream<String> used =
                Stream.generate(() -> ends.connect().client.messageLane().device());

        try (CudaDevice _ = Cuda.open(ordinal)) {
            assertThat(used.limit(3).toList()).containsOnly(nearest);
        }

        assertThat(Stream.generate(() -> ends.connect().client.messageLane().device())
                        .limit(3))
                .anyMatch(device -> !device.equals(nearest));
    }

    @Test
    void theAtomicsOfSpreadConnectionsAllArriveAtOneDevice() throws IOException {
        Ends ends = open("auto", "auto");
        Region word = ends.far.allocate(8);
        Set<String> forMessages = new HashSet<>();

        for (int i = 0; i < 6; i++) {
            RemoteRegion remote = ends.connect().share(word);
            forMessages.add(ends.server.messageLane().device());
            ends.complete(() -> ends.client.endpoint.fetchAndAdd(remote, 0, 1, 0));
        }

        assertThat(forMessages).hasSizeGreaterThan(1);
        assertThat(word.segment().get(JAVA_LONG, 0)).isEqualTo(6);
        Map<Integer, String> deviceByKey = new HashMap<>();
        logged("key").forEach(words -> deviceByKey.put(Integer.parseUnsignedInt(words[2], 16), words[3]));
        List<String> devices = entries().stream()
                .filter(entry -> entry[3] == FETCH_AND_ADD)
                .map(entry -> deviceByKey.get(ByteBuffer.wrap(entry).getInt(24)))
                .toList();
        assertThat(devices).hasSize(6).doesNotContainNull().containsOnly(devices.getFirst());
    }

    @Test
    void aPortThatComesUpLaterIsUsedByTheNextConnection() {
        ModelControl.setPort(0, false);
        Ends ends = open("mlx5_0", "mlx5_1");
        assertThat(ends.transport()).isEqualTo("tcp");
        assertThat(ends.client.endpoint.passedOver().get(transport)).contains("mlx5_0 port 1 is down");

        ModelControl.setPort(0, true);

        assertThat(ends.transport()).isEqualTo(transport);
    }

    @Test
    void aMissingDeviceAmongSeveralIsReportedAndTheRestAreUsed() {
        List<String> warnings = new ArrayList<>();
        Logger log = Logger.getLogger(Fabric.class.getName());
        log.setFilter(record -> !warnings.add(record.getMessage()));
        try {
            assertThat(open("mlx5_0,absent0,mlx5_2:2", "mlx5_1").transport()).isEqualTo(transport);
        } finally {
            log.setFilter(null);
        }

        assertThat(String.join("\n", warnings)).contains("no device 'absent0'", "no port 'mlx5_2:2'");
        assertThatThrownBy(() -> on(transport, "absent0").open()).hasMessageContaining("no device 'absent0'");
    }

    @Test
    void aPortThatGoesDownFailsTheIdleLinksOfASleepingAndOfASpinningWorker() throws InterruptedException {
        Ends sleeping = open("mlx5_0", "mlx5_1").connect();
        Ends spinning = open("mlx5_0", "mlx5_2").connect();
        Ends elsewhere = open("mlx5_1", "mlx5_2").connect();
        Thread sleeper = Thread.ofPlatform().start(() -> {
            while (sleeping.client.failure == null) {
                sleeping.dialer.await(Duration.ofHours(1));
            }
        });
        Thread.sleep(100);

        ModelControl.setPort(0, false);
        while (spinning.client.failure == null) {
            spinning.dialer.poll();
        }
        sleeper.join();

        assertThat(List.of(sleeping.client.failure, spinning.client.failure)).allSatisfy(failure -> {
            assertThat(failure).hasMessageContaining("mlx5_0 port 1 went down");
            assertThat(failure.kind()).isEqualTo(TransportException.Kind.DEVICE);
        });
        elsewhere.write(100);
    }

    @ParameterizedTest
    @CsvSource({"true, mlx5_0 port 1 went down", "false, local QP operation error"})
    void anErrorThatComesJustBeforeThePortsEventIsBlamedOnThePort(boolean goesDown, String reason) {
        Ends ends = open("mlx5_0", "mlx5_1").connect();
        ModelControl.pause(true);
        ModelControl.failEntry(1, LOCAL_OPERATION_ERROR);
        ends.client.endpoint.send(new byte[8]);
        ends.dialer.poll();
        ModelControl.step();
        ends.dialer.poll();

        if (goesDown) {
            ModelControl.setPort(0, false);
        }

        ends.until(() -> ends.client.failure != null);
        assertThat(ends.client.failure).hasMessageContaining(reason);
    }

    @Test
    void aFlapBeforeAConnectionDoesNotConcernIt() {
        Ends ends = open("mlx5_0", "mlx5_1").connect();

        ModelControl.setPort(0, false);
        ModelControl.setPort(0, true);

        assertThat(ends.transport()).isEqualTo(transport);
        ends.write(100);
    }

    @Test
    void aFatalDeviceFailsItsLinksAndIsOpenedAgain() {
        Ends ends = open("mlx5_0", "mlx5_1").connect();

        ModelControl.failDevice(0);
        ends.until(() -> ends.client.failure != null);

        assertThat(ends.client.failure).hasMessageContaining("mlx5_0 reported a fatal error");
        ends.until(() -> ends.transport().equals(transport));
        ends.write(100);
    }

    @Test
    void aCompletionQueueThatBreaksFailsItsLinks() {
        Ends ends = open("mlx5_0", "mlx5_1").connect();

        ModelControl.failCompletionQueues(0);
        ends.until(() -> ends.client.failure != null);

        assertThat(ends.client.failure).hasMessageContaining("mlx5_0 reported that a queue has broken");
        ends.until(() -> ends.transport().equals(transport));
        ends.write(100);
    }

    @Test
    void aQueuePairThatBreaksFailsItsLinkThoughItIsIdle() {
        Ends ends = open("mlx5_0", "mlx5_1").connect();

        ModelControl.failQueuePairs(0);
        ends.until(() -> ends.client.failure != null);

        assertThat(ends.client.failure).hasMessageContaining("mlx5_0 reported a fatal error of the queue pair");
        assertThat(ends.transport()).isEqualTo(transport);
    }

    @Test
    void aSwitchWithASmallerMtuIsNamedAndTheSettingCuresIt() {
        ModelControl.setQuirks("small_switch");
        Ends waiting = open("mlx5_0", "mlx5_1");
        Ends retrying = open(on(transport, "mlx5_0").retries(1).retryTimeout(Duration.ofMillis(100)), with("mlx5_1"));
        Ends cured = open(with("mlx5_0"), with("mlx5_1").mtu(1024));

        assertThat(waiting.transport()).isEqualTo("tcp");
        assertThat(waiting.client.endpoint.passedOver().get(transport)).contains("none of 4096 bytes", "VERBENA_MTU");
        assertThat(retrying.connect().client.failure).hasMessageContaining("VERBENA_MTU");
        assertThat(cured.transport()).isEqualTo(transport);
        cured.write(100_000);
    }

    @ParameterizedTest
    @CsvSource({"mlx5_5, mlx5_0", "mlx5_0, mlx5_5", "mlx5_6, mlx5_0"})
    void aPortThatNeedsGlobalPathsOrHasAnUnreadableEntryWorks(String client, String server) {
        Ends ends = open(client, server);

        assertThat(ends.transport()).isEqualTo(transport);
        ends.write(100);
    }

    @Test
    void anUnreadableGidIsListed() {
        assumeTrue(ModelControl.isRoce());

        assertThat(Fabric.survey().stream().flatMap(status -> status.details().stream()))
                .contains("gid: mlx5_6 port 1 cannot be read at [0]");
        try (VerbsDevice device = Verbs.open("mlx5_6")) {
            assertThat(device.gids(1)).hasSize(3);
        }
    }

    @ParameterizedTest
    @CsvSource({"mlx5_3, mlx5_4", "mlx5_4, mlx5_3", "mlx5_3, mlx5_0"})
    void twoPortsFindThePartitionInWhichTheyCanTalk(String client, String server) {
        Ends ends = open(client, server);

        assertThat(ends.transport()).isEqualTo(transport);
        ends.write(100);
    }

    @Test
    void aPartitionThatCannotWorkIsExplained() {
        assumeFalse(ModelControl.isRoce());
        Ends limited = open(with("mlx5_3").partitionKey(0x7fff), with("mlx5_4"));
        Ends absent = open(with("mlx5_3").partitionKey(0x44), with("mlx5_4"));

        assertThat(limited.connect().client.endpoint.passedOver().get(transport))
                .contains("its peer 0x7fff,", "full member", "VERBENA_PARTITION_KEY");
        assertThat(absent.connect().client.endpoint.passedOver().get(transport))
                .contains("mlx5_3 port 1 is in no partition");
    }
}
