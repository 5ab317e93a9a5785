package dev.verbena.contract.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.tuple;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.lab.ModelControl;
import dev.verbena.mlx5.Ifc.ads;
import dev.verbena.mlx5.Ifc.qpc;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.mlx5.MailboxField;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// What the settings make of a connection's queue pair, of its keys and of its writes.
class SettingsOnModel extends OnCluster {
    private static final byte WRITE = 0x08;
    private static final byte READ = 0x10;

    /// Returns the firmware's context of the client's queue pair, which is the second to be ready.
    private Mailbox contextWith(Fabric.Builder client) throws IOException {
        assertThat(open(client, with("mlx5_1")).transport()).isEqualTo(transport);
        return Mailbox.of(HexFormat.of().parseHex(logged("ready").getLast()[3]));
    }

    private static List<Long> pathOf(Mailbox context, MailboxField... fields) {
        return Stream.of(fields)
                .map(context.part(qpc.primary_address_path)::get)
                .toList();
    }

    @Test
    void byDefaultRoceV2IsInTheLosslessClassOrItsPortsOwn() throws IOException {
        Mailbox usual = contextWith(with("mlx5_0"));
        Mailbox own = contextWith(with("mlx5_7"));

        assertThat(pathOf(usual, ads.tclass, ads.dscp, ads.src_addr_index, ads.ack_timeout))
                .isEqualTo(ModelControl.isRoce() ? List.of(106L, 26L, 3L, 18L) : List.of(0L, 0L, 0L, 18L));
        assertThat(pathOf(own, ads.tclass)).containsExactly(ModelControl.isRoce() ? 42L : 0L);
        assertThat(List.of(usual.get(qpc.mtu), usual.get(qpc.retry_count))).containsExactly(5L, 7L);
    }

    @Test
    void everySettingOfAPathReachesTheQueuePair() throws IOException {
        boolean roce = ModelControl.isRoce();

        Mailbox context = contextWith(with("mlx5_5")
                .trafficClass(162)
                .serviceLevel(5)
                .gidIndex(roce ? 1 : 0)
                .mtu(512)
                .retries(3)
                .retryTimeout(Duration.ofMillis(60)));

        assertThat(pathOf(context, ads.tclass, roce ? ads.eth_prio : ads.sl, ads.src_addr_index, ads.ack_timeout))
                .containsExactly(162L, 5L, roce ? 1L : 0L, 14L);
        assertThat(List.of(context.get(qpc.mtu), context.get(qpc.retry_count))).containsExactly(2L, 3L);
    }

    @Test
    void aGidIndexThatIsNotInUseIsExplained() {
        assertThat(open(with("mlx5_0").gidIndex(9), with("mlx5_1"))
                        .connect()
                        .client
                        .endpoint
                        .passedOver()
                        .get(transport))
                .contains("no GID at index 9", "VERBENA_GID_INDEX");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void regionsAreRelaxedUnlessThatIsOffAndTheWordForFlushesNever(boolean relaxed) throws IOException {
        open(with("mlx5_0"), with("mlx5_1").relaxedOrdering(relaxed)).connect().write(100);

        List<byte[]> entries = entries();
        assertThat(entries.subList(entries.size() - 2, entries.size()))
                .extracting(
                        entry -> entry[3],
                        entry -> isRelaxed(ByteBuffer.wrap(entry).getInt(24)))
                .containsExactly(tuple(WRITE, relaxed), tuple(READ, false));
    }

    private static boolean isRelaxed(int key) {
        try {
            return logged("key").stream()
                    .filter(words -> Integer.parseUnsignedInt(words[2], 16) == key)
                    .toList()
                    .getLast()[4]
                    .equals("relaxed");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void firmwareThatHasOnlyRelaxedKeysWorks(boolean relaxed) {
        ModelControl.setQuirks("relaxed_only");
        Ends ends = open(with("mlx5_0").relaxedOrdering(relaxed), with("mlx5_1"));

        assertThat(ends.transport()).isEqualTo(transport);
        ends.write(100);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100_000, 70 << 20})
    void aCompletedWriteIsVisibleThoughTheAdapterHoldsItsEndBack(int size) {
        ModelControl.setQuirks("late_writes");

        assertThatCode(() -> open("mlx5_0", "mlx5_1").connect().write(size)).doesNotThrowAnyException();
    }

    @Test
    void onRailsThatHoldsWhateverTheSettingSays() {
        ModelControl.setQuirks("late_writes");
        Ends ends = open(with("mlx5_0,mlx5_2").flushWrites(false), with("mlx5_1,mlx5_7"))
                .connect();

        assertThat(ends.client.endpoint.counters().rails()).hasSize(2);
        ends.write(1 << 20);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void oneReadFollowsABatchOfWritesWithoutWaitingForThem(boolean flushes) throws IOException {
        Ends ends = open(with("mlx5_0").flushWrites(flushes), with("mlx5_1")).connect();
        RemoteRegion remote = ends.share(ends.far.allocate(64));
        Region here = ends.near.allocate(64);
        ModelControl.pause(true);
        forgetTraffic();

        IntStream.range(0, 5).forEach(i -> ends.client.endpoint.write(here, 0, remote, i, 1, i));
        ends.dialer.poll();
        ModelControl.step();
        ends.dialer.poll();

        assertThat(entries())
                .extracting(entry -> entry[3])
                .isEqualTo(List.of(WRITE, WRITE, WRITE, WRITE, WRITE, READ).subList(0, flushes ? 6 : 5));
        assertThat(ends.client.completions).hasSize(5).containsOnly(Optional.empty());
    }

    @Test
    void aMessageIsOneWorkEntry() throws IOException {
        Ends ends = open("mlx5_0", "mlx5_1").connect();
        forgetTraffic();

        ends.client.endpoint.send(new byte[8]);
        ends.until(() -> ends.server.messages == 1);

        assertThat(entries()).hasSize(1);
    }
}
