package dev.verbena.verbs.ports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.integers;
import static org.quicktheories.generators.SourceDSL.longs;

import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Port;
import dev.verbena.verbs.Gid;
import dev.verbena.verbs.ports.LocalPort.Source;
import java.net.InetAddress;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/// Choosing GIDs, paths and partitions, on hosts that the lab does not have.
class LocalPortTest {
    private static final SocketInterface MANAGEMENT = socket("127.0.0.1");

    private static SocketInterface socket(String address) {
        return new SocketInterface(Gid.of(InetAddress.ofLiteral(address)), 0);
    }

    private static Source roce(boolean v2, String address) {
        return new Source(0, new PortAddress(true, v2, true, socket(address).gid(), 0, 1024, 1 << 30), 120);
    }

    private static Source infiniband(long subnet, int lid) {
        return new Source(0, new PortAddress(false, false, false, new Gid(subnet, lid), lid, 4096, 1 << 30), 64);
    }

    private static LocalPort port(Source... sources) {
        return new LocalPort("a", 1, 0, -1, 106, List.of(sources), Partitions.DEFAULT);
    }

    private static Port.Reach reach(Source client, Source... server) {
        return PortOffer.of(0, List.of(client))
                .reach(PortOffer.decode(PortOffer.of(0, List.of(server)).encode()));
    }

    private final Source first = roce(true, "192.0.2.1");
    private final Source second = roce(true, "198.51.100.1");
    private final LocalPort port = port(
            roce(false, "fe80::1"),
            roce(true, "fe80::1"),
            roce(true, "2001:db8::1"),
            roce(false, "192.0.2.1"),
            first,
            second);

    @Test
    void aClientUsesItsSocketsAddressWithRoceV2() {
        assertThat(port.carries(socket("198.51.100.1"))).isTrue();
        assertThat(port.ranked(socket("198.51.100.1"))).startsWith(second, first);
    }

    @Test
    void fromAManagementNetworkItUsesAGlobalGidOfTheSocketsFamily() {
        assertThat(port.carries(MANAGEMENT)).isFalse();
        assertThat(port.ranked(MANAGEMENT)).startsWith(first);
        assertThat(port.ranked(socket("::1"))).startsWith(roce(true, "2001:db8::1"));
    }

    @Test
    void anInfinibandPortCarriesTheSocketOfItsIpoibInterface() {
        assertThat(port(infiniband(1, 7)).carries(new SocketInterface(MANAGEMENT.gid(), 7)))
                .isTrue();
        assertThat(port(infiniband(1, 7)).carries(new SocketInterface(MANAGEMENT.gid(), 8)))
                .isFalse();
    }

    @Test
    void aServerAnswersFromTheGidNearestItsClient() {
        assertThat(port.facing(roce(true, "198.51.100.9").address(), MANAGEMENT))
                .contains(second);
        assertThat(port.facing(roce(false, "2001:db8::9").address(), MANAGEMENT))
                .isEmpty();
        assertThat(port.facing(infiniband(1, 9).address(), MANAGEMENT)).isEmpty();
    }

    @Test
    void reachFollowsSubnetsAndKindsOfNetwork() {
        assertThat(reach(first, second, roce(true, "192.0.2.200"))).isEqualTo(Port.Reach.SAME_SUBNET);
        assertThat(reach(first, roce(true, "192.0.3.1"))).isEqualTo(Port.Reach.ROUTED);
        assertThat(reach(roce(true, "fe80::1"), roce(true, "fe80::2"))).isEqualTo(Port.Reach.ROUTED);
        assertThat(reach(first, roce(false, "192.0.2.2"), roce(true, "2001:db8::1"), infiniband(0, 1)))
                .isEqualTo(Port.Reach.NEVER);
        assertThat(reach(infiniband(1, 1), infiniband(1, 2))).isEqualTo(Port.Reach.SAME_SUBNET);
        assertThat(reach(infiniband(1, 1), infiniband(2, 2))).isEqualTo(Port.Reach.NEVER);
    }

    @Test
    void bothEndsChooseOnePartitionWithAFullMemberIfThereIsOne() {
        qt().withFixedSeed(1).forAll(longs().all()).checkAssert(seed -> {
            Random random = new Random(seed);
            int[] client = randomTable(random);
            int[] server = randomTable(random);
            Partitions ours = Partitions.of(client, OptionalInt.empty());
            Partitions theirs = Partitions.of(server, OptionalInt.empty());
            OptionalInt here = ours.indexWith(sent(theirs), true);
            OptionalInt there = theirs.indexWith(sent(ours), false);
            boolean possible =
                    IntStream.of(client).anyMatch(a -> IntStream.of(server).anyMatch(b -> talk(a, b)));
            assertThat(List.of(here.isPresent(), there.isPresent())).containsOnly(possible);
            assertThat(possible && talk(client[here.getAsInt()], server[there.getAsInt()]))
                    .isEqualTo(possible);
        });
    }

    private static int[] randomTable(Random random) {
        return random.ints(4, 0, 5)
                .map(value -> value | (random.nextBoolean() ? 0x8000 : 0))
                .toArray();
    }

    private static Partitions sent(Partitions partitions) {
        return Partitions.decode(new Decoder(partitions.encode(new Encoder()).toBytes()));
    }

    private static boolean talk(int a, int b) {
        return a % 0x8000 != 0 && a % 0x8000 == b % 0x8000 && Math.max(a, b) >= 0x8000;
    }

    @Test
    void anAddressDecodesToWhatWasEncoded() {
        qt().withFixedSeed(1)
                .forAll(longs().all(), longs().all(), integers().between(0, 0xFFFF))
                .as((high, low, lid) -> new PortAddress(
                        high % 2 == 0, low % 2 == 0, lid % 2 == 0, new Gid(high, low), lid, 256 << (lid % 5), high))
                .check(address -> PortAddress.decode(
                                new Decoder(address.encode(new Encoder()).toBytes()))
                        .equals(address));
    }
}
