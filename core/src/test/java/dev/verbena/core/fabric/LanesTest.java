package dev.verbena.core.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.support.GpuDistance;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Choosing, where the lanes differ or a path does not work.
class LanesTest extends OnEngines {

    @Test
    void aMemoryOnlyTransportNamedAloneLeavesMessagesAutomatic() {
        CopyEngine engine = new CopyEngine("dma", CopyEngine.Path.WORKS);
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
        assertThat(engine.links).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"BREAKS, 'on the server, another adapter'", "SILENT, nothing came through it within 200 ms"})
    void aPathThatIsNotProvedFallsToTheNextWithItsReason(CopyEngine.Path path, String reason) {
        CopyEngine engine = new CopyEngine("dma", path);
        Endpoint client = connect(engine, "dma,tcp");
        assertThat(client.lanes()).extracting(Lane::transport).containsOnly("tcp");
        assertThat(client.passedOver()).isEqualTo(Map.of("dma", reason)).isEqualTo(server.passedOver());
        assertThat(engine.links).isEmpty();
    }

    @Test
    void aTransportsOtherPortsAreTriedBeforeTheNextTransport() {
        CopyEngine engine = new CopyEngine("dma", CopyEngine.Path.BREAKS, CopyEngine.Path.WORKS);
        Endpoint client = connect(engine, "dma,tcp");
        assertThat(client.lane(Lane.Role.MEMORY).transport()).isEqualTo("dma");
        assertThat(client.passedOver()).isEmpty();
        assertThat(engine.links).hasSize(2);
    }

    @Test
    void deadPortsOfAllTransportsAreTriedTogetherAndNamed() {
        CopyEngine.Path[] dead = Collections.nCopies(8, CopyEngine.Path.SILENT).toArray(CopyEngine.Path[]::new);
        CopyEngine first = new CopyEngine("dma", dead);
        CopyEngine second = new CopyEngine("other", dead);
        open("dma,other,tcp", first, second);
        boolean[] together = {false};
        ((DefaultWorker) worker).timers.watch(_ -> {
            together[0] = first.links.size() == 16 && second.links.size() == 16;
            return !together[0];
        });
        Endpoint client = connect();
        assertThat(together[0]).isTrue();
        assertThat(client.lanes()).extracting(Lane::transport).containsOnly("tcp");
        assertThat(client.passedOver().get("other"))
                .contains("from engine0:1 to engine0:1, ", "engine7:1: nothing came");
        assertThat(first.links).isEmpty();
    }

    @Test
    void aLaterTransportThatWorksWaitsForAnEarlierOne() {
        open(
                "dma,other,tcp",
                new CopyEngine("dma", CopyEngine.Path.SILENT),
                new CopyEngine("other", CopyEngine.Path.WORKS));
        Endpoint client = connect();
        assertThat(client.lane(Lane.Role.MEMORY).transport()).isEqualTo("other");
        assertThat(client.passedOver()).containsOnlyKeys("dma");
    }

    @Test
    void theSocketsPortComesFirstAndThenTheFastestAndTheNearest() {
        CopyEngine.Path works = CopyEngine.Path.WORKS;
        CopyEngine engine = new CopyEngine("dma", works, works, works);
        engine.engines.get(1).speed = 400_000;
        engine.engines.get(1).distance = 1;
        engine.engines.get(2).speed = 400_000;
        open("dma", engine);
        assertThat(connect().lane(Lane.Role.MEMORY).device()).isEqualTo("engine2");
        engine.engines.get(0).hasSocket = true;
        assertThat(railsOf(connect())).containsExactly("engine0");
    }

    @Test
    void nearnessToAGpuCountsForMoreThanTheSocketAndMovesNoAtomics() {
        CopyEngine.Path works = CopyEngine.Path.WORKS;
        CopyEngine engine = new CopyEngine("dma", works, works, works);
        engine.engines.get(0).hasSocket = true;
        engine.engines.get(0).distance = 2 * GpuDistance.STEP;
        engine.engines.get(1).distance = 2 * GpuDistance.STEP;
        engine.engines.get(2).distance = GpuDistance.STEP + 1;
        open("dma", engine);
        Endpoint client = connect();
        byte[] key = fabric.allocate(8).share(Access.READ_WRITE).key();
        assertThat(client.fetchAndAdd(client.remote(key), 0, 1, 0)).isTrue();
        until(() -> events.size() == 1);

        assertThat(railsOf(client)).startsWith("engine2");
        assertThat(engine.engines).extracting(each -> each.atomics).containsExactly(1, 0, 0);
    }

    @Test
    void connectionsSpreadAmongEqualPortsAndTheirAtomicsDoNot() {
        CopyEngine.Path works = CopyEngine.Path.WORKS;
        CopyEngine engine = new CopyEngine("dma", works, works, works);
        engine.engines.get(0).up = false;
        open("dma", engine);
        byte[] key = fabric.allocate(8).share(Access.READ_WRITE).key();
        Set<String> used = new HashSet<>();
        for (int i = 0; i < 6; i++) {
            Endpoint client = connect();
            used.add(client.lane(Lane.Role.MEMORY).device());
            assertThat(client.fetchAndAdd(client.remote(key), 0, 1, 0)).isTrue();
            assertThat(server.fetchAndAdd(server.remote(key), 0, 1, 0)).isTrue();
            until(() -> events.size() == 2);
            engine.engines.get(0).up = true;
        }
        assertThat(used).hasSize(3);
        assertThat(engine.engines).extracting(each -> each.atomics).containsExactly(0, 12, 0);
    }

    @Test
    void tcpIsNotUsedForMemoryUnlessItIsAllowed() {
        connect(new CopyEngine("dma", CopyEngine.Path.BREAKS), "dma");
        until(() -> events.size() == 2);
        assertThat(events)
                .allSatisfy(event -> assertThat((TransportException) event)
                        .hasMessageContaining("no transport works at both ends: dma (on the server, another adapter)"));
    }

    @Test
    void closingAFabricKeepsItsSharesUntilItsEndpointsHaveFinished() {
        Endpoint client = connect(new CopyEngine("dma", CopyEngine.Path.WORKS), "tcp");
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
        assertThatThrownBy(() -> Fabric.builder().transports("gga").open())
                .hasMessageContaining("GgaProvider is missing (add the jar verbena-mlx5");
    }
}
