package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.verbena.Access;
import dev.verbena.BufferPool;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.core.memory.Key;
import dev.verbena.lab.Guest;
import java.lang.foreign.Arena;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// What many keys, many small regions and a pool cost.
class KeysTest extends Contract {
    @Test
    void aKeyThatIsOpenedForEachReadAndNeverClosedCostsNothingMore() {
        Client client = connect();
        byte[] key = client.keyOf(64, 0, 64, Access.READ);
        Region local = fabric.allocate(64);
        client.succeed(() -> client.endpoint.read(local, 0, client.endpoint.remote(key), 0, 64, 0));
        long mapped = fabric.memory().mapped();

        for (int i = 0; i < 70_000 / SLOWNESS; i++) {
            client.endpoint.remote(key);
        }

        client.succeed(() -> client.endpoint.read(local, 0, client.endpoint.remote(key), 0, 64, 0));
        assertThat(fabric.memory().mapped()).isEqualTo(mapped);
    }

    @Test
    void aRegionWhoseKeyHasLeftTheCacheStillWorks() {
        assumeFalse(
                Guest.isInside() || transport.matches("gga|mlx5|verbs|ofi:strict.*"), "a key each is too slow there");
        Client client = connect();
        byte[] key = client.keyOf(10_000, 0, 10_000, Access.READ);
        Key real = Key.decode(key);
        Region local = fabric.allocate(8);
        RemoteRegion first = client.endpoint.remote(key);

        // Keys that claim less than was shared are as good as others.
        for (int size = 1; size <= 4200; size++) {
            client.endpoint.remote(
                    new Key(real.fabric(), real.secret(), size, Access.READ, true, real.descriptors()).encode());
            worker.poll();
        }

        client.succeed(() -> client.endpoint.read(local, 0, first, 9992, 8, 0));
        assertThat(local.segment().toArray(JAVA_BYTE))
                .isEqualTo(Arrays.copyOfRange(Pattern.of(1, 10_000), 9992, 10_000));
    }

    @Test
    void smallRegionsShareARegistrationAndKeepTheirOwnBytes() {
        Client client = connect();
        RemoteRegion remote = client.share(1000);
        List<Region> regions =
                Stream.generate(() -> fabric.allocate(10)).limit(4).toList();
        client.succeed(() -> client.endpoint.read(regions.get(0), 0, remote, 0, 10, 0));
        long pinned = fabric.memory().pinned();
        regions.get(1).close();
        Region reused = fabric.allocate(10);
        assertThat(reused.segment().toArray(JAVA_BYTE)).containsOnly(0);

        client.succeed(() -> client.endpoint.read(reused, 2, remote, 100, 8, 0));
        client.succeed(() -> client.endpoint.read(regions.get(2), 0, remote, 200, 10, 0));

        byte[] all = Pattern.of(1, 1000);
        assertThat(reused.segment().asSlice(2).toArray(JAVA_BYTE)).isEqualTo(Arrays.copyOfRange(all, 100, 108));
        assertThat(regions.get(2).segment().toArray(JAVA_BYTE)).isEqualTo(Arrays.copyOfRange(all, 200, 210));
        assertThat(regions.get(3).segment().toArray(JAVA_BYTE)).containsOnly(0);
        assertThat(fabric.memory().pinned()).isEqualTo(pinned);
        assertThat(pinned > 0).isEqualTo(transport.matches("verbs|mlx5|gga|ofi:(verbs.*|efa|cxi|opx)"));
    }

    @Test
    void aPoolsBufferCannotBeReleasedUnderAnOperation() {
        Client client = connect();
        RemoteRegion remote = client.share(100);
        BufferPool pool = fabric.newPool(100, 3);
        long buffer = pool.lease();
        long offset = pool.offset(buffer);

        client.until(() -> client.endpoint.read(pool.region(), offset, remote, 0, 100, buffer));
        assertThatThrownBy(() -> pool.release(buffer)).hasMessageContaining("an operation still has the buffer");
        client.until(() -> !client.completions.isEmpty());

        assertThat(pool.segment(client.completions.getFirst().token()).toArray(JAVA_BYTE))
                .isEqualTo(Pattern.of(1, 100));
        pool.release(buffer);
        assertThatThrownBy(() -> client.endpoint.read(pool.region(), offset, remote, 0, 100, 0))
                .hasMessageContaining("not leased");
    }

    @Test
    void aRegionThatTwoWorkersUseIsReleasedAfterTheLastOperationOfEither() {
        AtomicBoolean released = new AtomicBoolean();
        Region region = fabric.registerKeptAliveByCaller(Arena.ofAuto().allocate(64), () -> released.set(true));
        List<Client> clients = List.of(connect(), new Client().connect(fabric.newWorker(), peer().address()));
        List<RemoteRegion> remotes =
                clients.stream().map(client -> client.share(64)).toList();
        for (int i : new int[] {0, 1, 0, 1}) {
            clients.get(i).until(() -> clients.get(i).endpoint.read(region, 0, remotes.get(i), 0, 64, 0));
        }

        region.close();
        assertThatThrownBy(() -> clients.get(1).endpoint.read(region, 0, remotes.get(1), 0, 64, 0))
                .hasMessageContaining("the region is closed");
        for (Client client : clients) {
            assertThat(released).isFalse();
            client.until(() -> client.completions.size() == 2);
        }
        assertThat(released).isTrue();
    }
}
