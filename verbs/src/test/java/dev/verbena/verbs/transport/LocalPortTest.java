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
class LocalPortTest {
    private static final InetAddress MANAGEMENT = InetAddress.ofLiteral("127.0.0.1");

    private static LocalPort roce(String device, boolean v2, String address) {
        return new LocalPort(
                device, 1, 0, new PortAddress(true, v2, Gid.of(InetAddress.ofLiteral(address)), 0, 1024, 1 << 30));
    }

    private static LocalPort infiniband(String device, long subnet, int lid) {
        return new LocalPort(device, 1, 0, new PortAddress(false, false, new Gid(subnet, lid), lid, 4096, 1 << 30));
    }

    private final LocalPort first = roce("a", true, "192.0.2.1");
    private final LocalPort second = roce("b", true, "198.51.100.1");
    private final LocalPort fast = infiniband("c", 0xFE80L << 48, 7);
    private final List<LocalPort> host = List.of(
            roce("a", false, "fe80::1"),
            roce("a", true, "fe80::1"),
            roce("a", true, "2001:db8::1"),
            roce("a", false, "192.0.2.1"),
            first,
            second,
            fast);

    @Test
    void aClientUsesItsSocketsInterfaceWithRoceV2() {
        assertThat(LocalPort.forClient(host, InetAddress.ofLiteral("192.0.2.1")))
                .containsExactly(first);
    }

    @Test
    void fromAManagementNetworkItTriesEveryPortWithItsBestGid() {
        assertThat(LocalPort.forClient(host, MANAGEMENT)).containsExactly(fast, first, second);
    }

    @Test
    void aServerAnswersFromThePortNearestItsClient() {
        assertThat(LocalPort.forServer(
                        host, MANAGEMENT, roce("x", true, "198.51.100.9").portAddress()))
                .contains(second);
        assertThat(LocalPort.forServer(
                        host, MANAGEMENT, infiniband("x", 0xFE80L << 48, 9).portAddress()))
                .contains(fast);
        assertThat(LocalPort.forServer(host, MANAGEMENT, infiniband("x", 1, 9).portAddress()))
                .isEmpty();
        assertThat(LocalPort.forServer(
                        host, MANAGEMENT, roce("x", false, "2001:db8::9").portAddress()))
                .isEmpty();
    }

    @Test
    void infinibandIsAddressedByLidAndRoceByGid() {
        assertThat(fast.pathTo(fast.portAddress()).gid()).isEmpty();
        assertThat(first.pathTo(second.portAddress()).gid())
                .contains(second.portAddress().gid());
    }

    @Test
    void aStationDecodesToWhatWasEncoded() {
        qt().withFixedSeed(1)
                .forAll(longs().all(), longs().all(), integers().between(0, 0xFFFF))
                .as((high, low, lid) ->
                        new PortAddress(high % 2 == 0, low % 2 == 0, new Gid(high, low), lid, 256 << (lid % 5), high))
                .check(portAddress -> PortAddress.decode(
                                new Decoder(portAddress.encode(new Encoder()).toBytes()))
                        .equals(portAddress));
    }
}
