package dev.verbena.verbs.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.integers;
import static org.quicktheories.generators.SourceDSL.longs;

import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.verbs.Gid;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

/// Choosing ports and GIDs, on hosts that the lab does not have.
class ExitTest {
    private static final InetAddress MANAGEMENT = InetAddress.ofLiteral("127.0.0.1");

    private static Exit roce(String device, boolean v2, String address) {
        return new Exit(device, 1, 0, new Station(true, v2, Gid.of(InetAddress.ofLiteral(address)), 0, 1024, 1 << 30));
    }

    private static Exit infiniband(String device, long subnet, int lid) {
        return new Exit(device, 1, 0, new Station(false, false, new Gid(subnet, lid), lid, 4096, 1 << 30));
    }

    private final Exit first = roce("a", true, "192.0.2.1");
    private final Exit second = roce("b", true, "198.51.100.1");
    private final Exit fast = infiniband("c", 0xFE80L << 48, 7);
    private final List<Exit> host = List.of(
            roce("a", false, "fe80::1"),
            roce("a", true, "fe80::1"),
            roce("a", true, "2001:db8::1"),
            roce("a", false, "192.0.2.1"),
            first,
            second,
            fast);

    @Test
    void aClientUsesItsSocketsInterfaceWithRoceV2() {
        assertThat(Exit.forClient(host, InetAddress.ofLiteral("192.0.2.1"))).containsExactly(first);
    }

    @Test
    void fromAManagementNetworkItTriesEveryPortWithItsBestGid() {
        assertThat(Exit.forClient(host, MANAGEMENT)).containsExactly(fast, first, second);
    }

    @Test
    void aServerAnswersFromThePortNearestItsClient() {
        assertThat(Exit.forServer(
                        host, MANAGEMENT, roce("x", true, "198.51.100.9").station()))
                .contains(second);
        assertThat(Exit.forServer(
                        host, MANAGEMENT, infiniband("x", 0xFE80L << 48, 9).station()))
                .contains(fast);
        assertThat(Exit.forServer(host, MANAGEMENT, infiniband("x", 1, 9).station()))
                .isEmpty();
        assertThat(Exit.forServer(
                        host, MANAGEMENT, roce("x", false, "2001:db8::9").station()))
                .isEmpty();
    }

    @Test
    void infinibandIsAddressedByLidAndRoceByGid() {
        assertThat(fast.pathTo(fast.station()).gid()).isEmpty();
        assertThat(first.pathTo(second.station()).gid())
                .contains(second.station().gid());
    }

    @Test
    void aStationDecodesToWhatWasEncoded() {
        qt().withFixedSeed(1)
                .forAll(longs().all(), longs().all(), integers().between(0, 0xFFFF))
                .as((high, low, lid) ->
                        new Station(high % 2 == 0, low % 2 == 0, new Gid(high, low), lid, 256 << (lid % 5), high))
                .check(station -> Station.decode(
                                new Decoder(station.encode(new Encoder()).toBytes()))
                        .equals(station));
    }
}
