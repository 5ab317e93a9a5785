package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.core.memory.Key;
import dev.verbena.lab.ModelControl;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// What the contract suite does not cover of `mlx5` and `gga`.
class TransportsOnModel extends OnModel {
    private final Joined joined = new Joined();

    @AfterEach
    void closeFabrics() {
        ModelControl.pause(false);
        joined.close();
    }

    /// Has the client write to the server's memory and read it back.
    private static void roundTrip(Joined both, int size) {
        Region there = both.server.fabric.allocate(size);
        Region here = both.client.fabric.allocate(2L * size);
        here.segment().asSlice(0, size).fill((byte) 7);
        RemoteRegion remote =
                both.client.endpoint.remote(there.share(Access.READ_WRITE).key());

        assertThat(both.complete(() -> both.client.endpoint.write(here, 0, remote, 0, size, 0)))
                .isEmpty();
        assertThat(both.complete(() -> both.client.endpoint.read(here, size, remote, 0, size, 0)))
                .isEmpty();
        assertThat(here.segment().asSlice(size).mismatch(here.segment().asSlice(0, size)))
                .isEqualTo(-1);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ' ',
            value = {"mlx5 verbs mlx5 verbs", "verbs mlx5 verbs mlx5", "mlx5 verbs,mlx5 mlx5 mlx5"})
    void mlx5AndVerbsAreEachOthersPeers(String clientList, String serverList, String clientGets, String serverGets) {
        joined.connect(clientList + "@mlx5_0", serverList + "@mlx5_2");

        assertThat(joined.client.lanes()).contains("messages over " + clientGets + " on mlx5_0");
        assertThat(joined.server.lanes()).contains("messages over " + serverGets + " on mlx5_2");
        roundTrip(joined, 3 << 20);
    }

    @Test
    void neitherIsUsedUnlessItIsNamed() {
        try (Fabric fabric = Fabric.open()) {
            assertThat(fabric.transports()).contains("verbs").doesNotContain("mlx5", "gga");
        }
    }

    @Test
    void ggaJoinsTwoFunctionsAndLeavesMessagesToAnotherTransport() {
        joined.connect("gga,mlx5@mlx5_0", "gga,mlx5@mlx5_1");

        assertThat(joined.client.lanes()).containsExactly("messages over mlx5 on mlx5_0", "memory over gga on mlx5_0");
        roundTrip(joined, 5 << 20);
    }

    @Test
    void ggaSaysThatAnotherAdapterIsNotReachable() {
        joined.connect("gga,tcp@mlx5_0", "gga,tcp@mlx5_2");

        assertThat(joined.client.lanes()).containsExactly("messages over tcp", "memory over tcp");
        assertThat(joined.client.endpoint.passedOver().get("gga")).contains("two functions of one adapter");
    }

    @Test
    void anAliasEndsWithItsRemoteRegionAndEachExportHasItsOwnSecret() {
        joined.connect("gga,tcp@mlx5_0", "gga,tcp@mlx5_1");
        Region there = joined.server.fabric.allocate(64);
        byte[] first = there.share(Access.READ).key();
        byte[] second = there.share(Access.READ).key();
        int before = ModelControl.objects();

        RemoteRegion remote = joined.client.endpoint.remote(first);
        assertThat(ModelControl.objects()).isEqualTo(before + 1);
        remote.close();

        assertThat(ModelControl.objects()).isEqualTo(before);
        assertThat(ggaSecretOf(first)).hasSize(32).isNotEqualTo(ggaSecretOf(second));
    }

    @Test
    void anOwnerLearnsFromItsAdapterWhyItsSendWasFlushed() {
        joined.connect("verbs@mlx5_0", "verbs@mlx5_1");
        Share share = joined.server.fabric.allocate(64).share(Access.READ);
        RemoteRegion remote = joined.client.endpoint.remote(share.key());
        share.close();

        joined.client.endpoint.read(joined.client.fabric.allocate(64), 0, remote, 0, 64, 0);
        // The reader is not polled, so it cannot tell the owner.
        while (joined.server.failure == null) {
            joined.server.endpoint.send(new byte[1000]);
            joined.server.worker.await(Duration.ofMillis(1));
        }

        assertThat(joined.server.failure).hasMessageContaining("the peer used a share that is closed");
    }

    private static byte[] ggaSecretOf(byte[] key) {
        byte[] descriptor = Key.decode(key).descriptors().values().stream()
                .max(Comparator.comparingInt(each -> each.length))
                .orElseThrow();
        return Arrays.copyOfRange(descriptor, 16, descriptor.length);
    }

    @Test
    void aKeyWithTheWrongSecretIsRefusedAndTheEndpointLives() {
        joined.connect("gga,tcp@mlx5_0", "gga,tcp@mlx5_1");
        var forged =
                Key.decode(joined.server.fabric.allocate(64).share(Access.READ).key());
        forged.descriptors().values().forEach(descriptor -> descriptor[descriptor.length - 1] ^= 1);
        RemoteRegion remote = joined.client.endpoint.remote(forged.encode());
        Region here = joined.client.fabric.allocate(64);

        TransportException refusal = joined.complete(() -> joined.client.endpoint.read(here, 0, remote, 0, 64, 0))
                .orElseThrow();

        assertThat(refusal)
                .hasMessageContaining("ask the peer for a new key")
                .cause()
                .hasMessageContaining("CREATE_GENERAL_OBJECT");
        roundTrip(joined, 64);
    }

    @Test
    void aGgaWriteCompletesOnlyAfterTheFlushThatFollowsIt() {
        joined.connect("gga,tcp@mlx5_0", "gga,tcp@mlx5_1");
        RemoteRegion remote = joined.client.endpoint.remote(
                joined.server.fabric.allocate(64).share(Access.READ_WRITE).key());
        ModelControl.pause(true);
        joined.client.endpoint.write(joined.client.fabric.allocate(64), 0, remote, 0, 64, 0);

        ModelControl.step();
        joined.client.worker.await(Duration.ofMillis(5));
        assertThat(joined.client.completions).isEmpty();

        ModelControl.step();
        joined.client.worker.poll();
        assertThat(joined.client.completions).containsExactly(Optional.empty());
    }

    @Test
    void abortingGgaCancelsAtOnceAndDestroysItsQueuePair() {
        joined.connect("gga,tcp@mlx5_0", "gga,tcp@mlx5_1");
        RemoteRegion remote = joined.client.endpoint.remote(
                joined.server.fabric.allocate(64).share(Access.READ_WRITE).key());
        Region here = joined.client.fabric.allocate(64);
        ModelControl.pause(true);
        joined.client.endpoint.write(here, 0, remote, 0, 64, 0);
        ModelControl.step();
        joined.client.endpoint.read(here, 0, remote, 0, 64, 0);
        int before = ModelControl.objects();

        joined.client.endpoint.abort();
        joined.client.worker.poll();

        assertThat(joined.client.completions)
                .extracting(failure -> failure.orElseThrow().kind())
                .containsExactly(TransportException.Kind.CANCELLED, TransportException.Kind.CANCELLED);
        assertThat(ModelControl.objects())
                .as("less the queue pair, its ring, its scratchpad and the alias")
                .isEqualTo(before - 4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx5", "gga"})
    void aRefusalAtAnyCallOfSettingUpFallsBackOrFailsCleanly(String transport) {
        int refusals = ModelControl.refuseEachCallInTurn(() -> {
            try (Joined both = new Joined()) {
                both.connect(transport + ",tcp@mlx5_0", transport + ",tcp@mlx5_1");
                if (both.client.failure == null) {
                    both.client.endpoint.remote(
                            both.server.fabric.allocate(64).share(Access.READ).key());
                }
            } catch (TransportException e) {
                assertThat(e).hasMessageFindingMatch("refused|failed");
            }
            assertThat(ModelControl.objects()).isZero();
        });

        assertThat(refusals).isGreaterThan(30);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx5", "gga"})
    void anErrorCompletionFailsTheOperationAndTheEndpointWithItsCause(String transport) {
        joined.connect(transport + ",tcp@mlx5_0", transport + ",tcp@mlx5_1");
        RemoteRegion remote = joined.client.endpoint.remote(
                joined.server.fabric.allocate(64).share(Access.READ).key());
        Region here = joined.client.fabric.allocate(64);

        ModelControl.failEntry(1, 0x15);

        assertThat(joined.complete(() -> joined.client.endpoint.read(here, 0, remote, 0, 64, 0))
                        .orElseThrow())
                .hasMessageContaining("retry counter exceeded");
    }

    @ParameterizedTest
    @CsvSource({"verbs, 0", "mlx5, 1", "gga, 0", "gga, 1"})
    void aGpusMemoryIsARegionAtBothEnds(String transport, int ordinal) {
        joined.connect(transport + ",tcp@mlx5_0", transport + ",tcp@mlx5_1");
        try (Gpu gpu = Gpu.open(ordinal)) {
            GpuMemory source = gpu.allocate(1 << 20);
            GpuMemory target = gpu.allocate(1 << 20);
            source.write(70_000, new byte[] {1, 2, 3});
            Region here = source.register(joined.client.fabric);
            RemoteRegion remote = joined.client.endpoint.remote(target.register(joined.server.fabric)
                    .share(5000, 100, Access.READ_WRITE)
                    .key());

            assertThat(joined.complete(() -> joined.client.endpoint.write(here, 70_000, remote, 10, 3, 0)))
                    .isEmpty();

            assertThat(target.read(5009, 5)).containsExactly(0, 1, 2, 3, 0);
            assertThat(here.kind()).isEqualTo(Region.Kind.GPU);
            assertThatThrownBy(here::segment).isInstanceOf(UnsupportedOperationException.class);
        }
    }

    /// No adapter reaches the stand-in's GPU 2.
    @ParameterizedTest
    @ValueSource(strings = {"tcp", "verbs", "gga"})
    void aGpusMemoryThatTheTransportCannotReachIsStaged(String transport) {
        joined.connect(transport + "@mlx5_0", transport + "@mlx5_1");
        try (Gpu gpu = Gpu.open(2)) {
            GpuMemory source = gpu.allocate(64);
            GpuMemory target = gpu.allocate(64);
            source.write(0, new byte[] {1, 2, 3});
            Region here = target.register(joined.client.fabric);
            RemoteRegion remote = joined.client.endpoint.remote(
                    source.register(joined.server.fabric).share(Access.READ).key());

            assertThat(joined.complete(() -> joined.client.endpoint.read(here, 1, remote, 0, 3, 0)))
                    .isEmpty();

            assertThat(target.read(0, 5)).containsExactly(0, 1, 2, 3, 0);
            assertThat(joined.client.endpoint.route(here, remote).reason())
                    .contains(transport.equals("tcp") ? "no direct route" : "nvidia-peermem");
        }
    }
}
