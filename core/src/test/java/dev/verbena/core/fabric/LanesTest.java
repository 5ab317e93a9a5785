package dev.verbena.core.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.core.endpoint.EndpointLimit;
import dev.verbena.core.tcp.TcpProvider;
import dev.verbena.spi.MemoryAccount;
import dev.verbena.spi.Settings;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Choosing, where the lanes differ or a path does not work.
class LanesTest {
    private final List<Object> events = new ArrayList<>();
    private Fabric fabric;
    private Worker worker;
    private Endpoint server;

    private final EndpointHandler recorder = new EndpointHandler() {
        @Override
        public void onMessage(Endpoint endpoint, Message message) {
            events.add("message");
        }

        @Override
        public void onCompletion(Endpoint endpoint, Completion completion) {
            events.add(completion.failure() == null ? "done" : completion.failure());
        }

        @Override
        public void onClosed(Endpoint endpoint, TransportException cause) {
            events.add(cause == null ? "closed" : cause);
        }
    };

    private Endpoint connect(CopyEngine engine, String... names) {
        Duration timeout = Duration.ofMillis(1500);
        Settings settings =
                new Settings(null, timeout, timeout, Duration.ofSeconds(2), timeout, new MemoryAccount(Long.MAX_VALUE));
        fabric = new DefaultFabric(
                settings,
                new TransportCatalog(List.of(engine, new TcpProvider())),
                List.of(names),
                new EndpointLimit(null, 100));
        worker = fabric.newWorker();
        Listener listener = worker.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                request -> server = worker.accept(request, recorder));
        Endpoint client = worker.connect(listener.address(), recorder);
        until(() -> !events.isEmpty() || (server != null && server.isConnected()));
        return client;
    }

    private void until(BooleanSupplier condition) {
        while (!condition.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
            worker.await(Duration.ofMillis(10));
        }
    }

    @AfterEach
    void close() {
        if (fabric != null) {
            fabric.close();
        }
    }

    @Test
    void aMemoryOnlyTransportNamedAloneLeavesMessagesAutomatic() {
        CopyEngine engine = new CopyEngine(CopyEngine.Path.WORKS);
        Endpoint client = connect(engine, "dma");
        assertThat(client.lanes())
                .map(String::valueOf)
                .containsExactly("messages over tcp", "memory over dma on engine0");
        assertThat(server.lanes()).isEqualTo(client.lanes());

        Region source = fabric.allocate(10_500);
        Region target = fabric.allocate(10_500);
        source.segment().fill((byte) 1);
        RemoteRegion remote = client.remote(target.share(Access.READ_WRITE).key());
        assertThat(client.write(source, 0, remote, 0, 10_500, 0)).isTrue();
        remote.close();
        assertThat(engine.aliases).hasValue(1);
        until(() -> events.size() == 1);
        assertThat(engine.aliases).hasValue(0);
        assertThat(target.segment().mismatch(source.segment())).isEqualTo(-1);
        assertThat(client.send(MemorySegment.NULL)).isTrue();
        fabric.close();
        assertThat(events).containsExactly("done", "message", "closed", "closed");
        assertThat(engine.links).hasValue(0);
    }

    @ParameterizedTest
    @CsvSource({"BREAKS, 'on the server, another adapter'", "SILENT, nothing came through it within 500 ms"})
    void aPathThatIsNotProvedFallsToTheNextWithItsReason(CopyEngine.Path path, String reason) {
        CopyEngine engine = new CopyEngine(path);
        Endpoint client = connect(engine, "dma", "tcp");
        assertThat(client.lanes()).extracting(Lane::transport).containsOnly("tcp");
        assertThat(client.passedOver()).isEqualTo(Map.of("dma", reason)).isEqualTo(server.passedOver());
        assertThat(engine.links).hasValue(0);
    }

    @Test
    void aTransportsOtherPortsAreTriedBeforeTheNextTransport() {
        CopyEngine engine = new CopyEngine(CopyEngine.Path.BREAKS_ON_THE_FIRST_PORT);
        Endpoint client = connect(engine, "dma", "tcp");
        assertThat(client.lane(Lane.Role.MEMORY).transport()).isEqualTo("dma");
        assertThat(client.passedOver()).isEmpty();
        assertThat(engine.links).hasValue(2);
    }

    @Test
    void tcpIsNotUsedForMemoryUnlessItIsAllowed() {
        connect(new CopyEngine(CopyEngine.Path.BREAKS), "dma");
        until(() -> events.size() == 2);
        assertThat(events)
                .allSatisfy(event -> assertThat((TransportException) event)
                        .hasMessageContaining("no transport works at both ends: dma (on the server, another adapter)"));
    }

    @Test
    void closingAFabricKeepsItsSharesUntilItsEndpointsHaveFinished() {
        Endpoint client = connect(new CopyEngine(CopyEngine.Path.WORKS), "tcp");
        Region region = fabric.allocate(16 << 20);
        assertThat(client.read(
                        region, 0, client.remote(region.share(Access.READ).key()), 0, region.size(), 0))
                .isTrue();
        fabric.close();
        assertThat(events).containsExactly("done", "closed", "closed");
        assertThatThrownBy(() -> fabric.allocate(1)).hasMessage("the fabric is closed");
        assertThatThrownBy(() -> region.segment().get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void anUnknownNameListsTheKnownOnes() {
        assertThatThrownBy(
                        () -> Fabric.builder().transports("tcp,carrier-pigeon").open())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("there is no transport named 'carrier-pigeon'; use shm or tcp");
    }
}
