package dev.verbena.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiscoveryTest {
    @Test
    void theLibraryThatWasAskedForIsTheOneInUse() {
        assertThat(Libfabric.isAvailable()).isTrue();
        assertThat(Libfabric.version())
                .matches(System.getProperty("verbena.library.fabric") == null ? "\\d\\.\\d+" : "2\\.\\d+");
    }

    @Test
    void hintsNarrowWhatIsFound() {
        assertThat(Libfabric.discover(new Hints()))
                .extracting(FabricInfo::provider)
                .contains("tcp", "shm");
        List<FabricInfo> found =
                Libfabric.discover(Side.loopback("tcp", EndpointType.MSG, Capability.MESSAGES, Capability.RMA));
        assertThat(found).isNotEmpty().allSatisfy(info -> {
            assertThat(info).hasToString("tcp MSG on lo");
            assertThat(info.has(Capability.RMA)).isTrue();
            assertThat(info.injectSize()).isEqualTo(128);
            assertThat(List.of(info.maxMessageSize(), info.sendQueueSize(), info.receiveQueueSize()))
                    .allMatch(size -> size >= 256);
            assertThat(info.source().flatMap(Address::toSocketAddress))
                    .contains(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            assertThat(info.describe()).contains("prov_name: tcp", "name: " + info.fabricName());
        });
        assertThat(Libfabric.discover(new Hints().provider("absent"))).isEmpty();
        assertThat(Libfabric.discover(new Hints().provider("tcp").domain("absent")))
                .isEmpty();
    }

    @Test
    void aDestinationIsResolved() {
        FabricInfo info = Libfabric.discover(new Hints().provider("tcp").destination("127.0.0.1", "7471"))
                .getFirst();
        assertThat(info.destination())
                .contains(Address.of(new InetSocketAddress(InetAddress.getLoopbackAddress(), 7471)));
    }
}
