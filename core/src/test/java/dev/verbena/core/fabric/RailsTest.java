package dev.verbena.core.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Counters;
import dev.verbena.Endpoint;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.spi.Device;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/// Several rails, on a transport whose writes still land after their sender has given up on them.
class RailsTest extends OnEngines {
    private static final int SIZE = 100_000;
    private final CopyEngine engine = new CopyEngine("dma", CopyEngine.Path.WORKS, CopyEngine.Path.WORKS);

    private Endpoint connectRails() {
        configuration.set("device", "engine0, ENGINE1:1");
        return connect(engine, "dma");
    }

    private void fail(Endpoint endpoint, int rail) {
        boolean initiator = !endpoint.equals(server);
        engine.links.reversed().stream()
                .filter(link -> link.owner.isInitiator() == initiator && link.engine.equals(engine.engines.get(rail)))
                .findFirst()
                .orElseThrow()
                .fail();
    }

    @Test
    void aTransferIsSplitEvenly() {
        Endpoint client = connectRails();
        assertThat(railsOf(client)).containsExactly("engine0", "engine1").isEqualTo(railsOf(server));
        Region region = fabric.allocate(SIZE);
        assertThat(client.read(
                        region,
                        0,
                        client.remote(fabric.allocate(SIZE).share(Access.READ).key()),
                        0,
                        SIZE,
                        0))
                .isTrue();
        until(() -> !events.isEmpty());
        assertThat(client.counters().rails()).extracting(Counters.Rail::bytes).containsExactly(SIZE / 2L, SIZE / 2L);
    }

    @ParameterizedTest
    @EnumSource(names = {"IMMEDIATE", "NEW_OPERATIONS"})
    void aRailThatDiesAtAnyPointLosesNothingAndLandsNothingLate(Device.Revocation revocation) {
        engine.revocation = revocation;
        Endpoint client = connectRails();
        Random random = new Random(14);
        Region local = fabric.allocate(SIZE);
        Region target = fabric.allocate(SIZE);
        byte[] key = target.share(Access.READ_WRITE).key();
        for (int round = 0; round < 60; round++, client = connect()) {
            byte[] bytes = new byte[SIZE];
            random.nextBytes(bytes);
            boolean writes = random.nextBoolean();
            (writes ? local : target).segment().copyFrom(MemorySegment.ofArray(bytes));
            RemoteRegion remote = client.remote(key);
            assertThat(writes ? client.write(local, 0, remote, 0, SIZE, 0) : client.read(local, 0, remote, 0, SIZE, 0))
                    .isTrue();
            IntStream.range(0, random.nextInt(45)).forEach(_ -> worker.poll());
            int dead = random.nextInt(2);
            engine.engines.get(dead).moving = false;
            fail(random.nextBoolean() ? client : server, dead);
            until(() -> !events.isEmpty());
            assertThat(events).containsExactly("done");
            assertThat(target.segment().mismatch(local.segment())).isEqualTo(-1);

            target.segment().fill((byte) 0);
            engine.engines.get(dead).moving = true;
            IntStream.range(0, 10).forEach(_ -> worker.poll());
            assertThat(target.segment().toArray(JAVA_BYTE))
                    .as("round %d", round)
                    .containsOnly(0);
            assertThat(railsOf(client)).containsExactly("engine" + (1 - dead));
            assertThat(client.counters().rails().get(dead).failure()).endsWith("the port went down");
            assertThat(client.counters().rails().stream()
                            .mapToLong(Counters.Rail::bytes)
                            .sum())
                    .isEqualTo(SIZE);
            client.close();
            until(() -> events.size() == 3);
            assertThat(events).containsExactly("done", "closed", "closed");
            assertThat(engine.aliases).hasValue(0);
        }
    }

    @Test
    void anAtomicOnADeadRailFailsAndNoOtherRailTakesAtomics() {
        Endpoint client = connectRails();
        RemoteRegion remote =
                client.remote(fabric.allocate(8).share(Access.READ_WRITE).key());
        engine.engines.getFirst().moving = false;
        assertThat(client.fetchAndAdd(remote, 0, 1, 0)).isTrue();
        fail(client, 0);
        until(() -> events.size() == 1);
        assertThat(client.fetchAndAdd(remote, 0, 1, 0)).isTrue();
        until(() -> events.size() == 2);
        assertThat(events.get(0).toString()).contains("the port went down", "may or may not have been carried out");
        assertThat(events.get(1).toString()).contains("connect again");
        assertThat(engine.engines).allMatch(each -> each.atomics == 0);
        assertThat(client.isConnected()).isTrue();
    }

    @Test
    void theLastRailEndsTheConnectionEvenIfEachEndLosesAnother() {
        Endpoint client = connectRails();
        fail(client, 0);
        fail(server, 1);
        until(() -> events.size() == 2);
        assertThat(events).allMatch(event -> event.toString().contains("the port went down"));
    }

    @Test
    void aRailWhosePiecesCannotBeStoppedEndsTheConnection() {
        engine.endsWithDestroy = false;
        fail(connectRails(), 1);
        until(() -> events.size() == 2);
        assertThat(events).allMatch(event -> event.toString().contains("the port went down"));
    }

    @Test
    void aRailThatNeverWorkedIsNamed() {
        engine.engines.getFirst().path = CopyEngine.Path.SILENT;
        Endpoint client = connectRails();
        assertThat(railsOf(client)).containsExactly("engine1");
        assertThat(client.passedOver())
                .containsOnlyKeys("dma from engine0:1 to engine0:1")
                .isEqualTo(server.passedOver());
    }
}
