package dev.verbena.ofi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.ofi.binding.Constants;
import dev.verbena.ofi.binding.Exports;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiscoveryTest {
    @Test
    void theLibraryThatWasAskedForIsTheOneInUse() {
        assertThat(Libfabric.isAvailable()).isTrue();
        assertThat(Libfabric.version())
                .matches(System.getProperty("verbena.library.fabric") == null ? "\\d\\.\\d+" : "2\\.\\d+");
        assertThat(Exports.library().load())
                .as("only a dev package has the plain name")
                .endsWith("libfabric.so.1");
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

    @Test
    void hintsThatLibfabricWouldIgnoreOrMisreadAreRefused() {
        Address four = Address.of(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 7471));
        Address six = Address.of(new InetSocketAddress(InetAddress.ofLiteral("::1"), 7471));
        Address cut = Address.of(four.format(), Arrays.copyOf(four.bytes(), 8));
        assertThatThrownBy(() -> Libfabric.discover(new Hints().provider("tcp").destination(cut)))
                .hasMessageContaining("damaged");
        assertThatThrownBy(() -> Libfabric.discover(
                        new Hints().provider("tcp").source(four).destination(six)))
                .hasMessageContaining("different families");
        assertThatThrownBy(() -> new Hints().source(null, null)).hasMessageContaining("a node or a service");
        assertThatThrownBy(() -> new Hints().source("127.0.0.1", "0").destination("127.0.0.1", "7471"))
                .hasMessageContaining("only one side");
    }

    @Test
    void theLastHintForASideCounts() {
        Address wanted = Address.of(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 7471));
        Hints hints = new Hints().provider("tcp").endpointType(EndpointType.MSG);
        assertThat(Libfabric.discover(hints.source("127.0.0.1", "1").source(wanted))
                        .getFirst()
                        .source())
                .contains(wanted);
        assertThat(Libfabric.discover(hints.destination("127.0.0.1", "1").destination(wanted))
                        .getFirst()
                        .destination())
                .contains(wanted);
    }

    @Test
    void aTextAddressReachesTheProviderWithItsEnd() {
        Address bare = Address.of(Constants.FI_ADDR_STR, "fi_shm://peer".getBytes(UTF_8));
        FabricInfo info = Libfabric.discover(new Hints().provider("shm").destination(bare))
                .getFirst();
        assertThat(info.destination().orElseThrow().bytes()).isEqualTo("fi_shm://peer\0".getBytes(UTF_8));
    }

    /// The whole JVM waits for a critical call.
    @Test
    void onlyProvidersThatNeverWaitGetCriticalCalls() {
        assertThat(List.of("tcp", "tcp;ofi_rxm", "net", "udp;ofi_rxd", "verbs", "shm"))
                .noneMatch(provider -> CompletionQueue.mayBlock(provider, Libfabric.V1_20));
        assertThat(List.of("verbs;ofi_rxm", "cxi", "efa", "sockets", "sockets;ofi_rxm", "unheard_of"))
                .allMatch(provider -> CompletionQueue.mayBlock(provider, Libfabric.V1_20));
        assertThat(CompletionQueue.mayBlock("shm", Libfabric.V1_20 - 1)).isTrue();
    }

    @Test
    void aVerbsQueueKeepsRoomForSendsAfterItsEndpointsHaveReservedTheirs() {
        for (int size : new int[] {1, 383, 384, 385, 768, 16_384}) {
            long entries = Domain.entriesFor(size, "verbs", 384);
            assertThat(entries).isGreaterThanOrEqualTo(size);
            assertThat(entries % 384).isGreaterThanOrEqualTo(Math.min(size, 383));
        }
        assertThat(Domain.entriesFor(64, "tcp", 65_536)).isEqualTo(64);
    }
}
