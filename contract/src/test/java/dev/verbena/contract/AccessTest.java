package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.memory.Key;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// The rules for access, revoking and foreign memory.
class AccessTest extends Contract {
    private static byte[] forged(byte[] key, long size, Access access) {
        Key real = Key.decode(key);
        return new Key(real.fabric(), real.secret(), size, access, true, real.descriptors()).encode();
    }

    @Test
    void aKeyMadeBeforeAnyConnectionWorksForEveryPeer() {
        Region region = fabric.allocate(5000);
        byte[] key = region.share(1000, 3000, Access.READ_WRITE).key();
        for (Client client : List.of(connect(), connect(peerInAThirdJvm()))) {
            region.segment().fill((byte) 0);
            client.askToWrite(key, 3000, 1);
            assertThat(client.answer()).isZero();
            assertThat(region.segment().toArray(JAVA_BYTE))
                    .isEqualTo(ByteBuffer.allocate(5000)
                            .put(1000, Pattern.of(2, 3000))
                            .array());
        }
    }

    @Test
    void aDamagedOrForeignKeyIsRefused() {
        Client client = connect();
        byte[] key = client.keyOf(100, 0, 100, Access.READ);
        key[key.length / 2] ^= 1;
        assertThatThrownBy(() -> client.endpoint.remote(key)).hasMessageContaining("not a whole key");
        byte[] own = fabric.allocate(8).share(Access.READ).key();
        assertThatThrownBy(() -> client.endpoint.remote(own)).hasMessageContaining("not from this peer's fabric");
    }

    @Test
    void aReadOnlyShareCannotBeWrittenEvenWithAForgedKey() {
        Client owner = connect();
        byte[] key = owner.keyOf(100, 0, 100, Access.READ);
        Region local = fabric.allocate(100);
        Client client = connect();
        RemoteRegion honest = client.endpoint.remote(key);
        assertThat(honest.access()).isEqualTo(Access.READ);
        assertThatThrownBy(() -> client.endpoint.write(local, 0, honest, 0, 100, 0))
                .hasMessageContaining("read-only");

        RemoteRegion forged = client.endpoint.remote(forged(key, 100, Access.READ_WRITE));
        assertThat(client.complete(() -> client.endpoint.write(local, 0, forged, 0, 100, 0))
                        .failure()
                        .kind())
                .isEqualTo(Kind.ACCESS);
        assertThat(owner.ask(Peer.CHECKSUM, 0, 100))
                .isEqualTo(Pattern.checksum(MemorySegment.ofArray(Pattern.of(1, 100))));
    }

    @Test
    void theRestOfARegionStaysPrivateEvenFromAForgedKey() {
        Client client = connect();
        RemoteRegion forged =
                client.endpoint.remote(forged(client.keyOf(100_000, 0, 100, Access.READ), 100_000, Access.READ));
        Region local = fabric.allocate(100_000);
        assertThat(client.complete(() -> client.endpoint.read(local, 0, forged, 50, 51, 0))
                        .failure()
                        .kind())
                .isEqualTo(Kind.ACCESS);
        assertThat(local.segment().toArray(JAVA_BYTE)).containsOnly(0);
    }

    @Test
    void aClosedShareIsRefusedToOldAndNewUsers() {
        Client owner = connect();
        byte[] key = owner.keyOf(100, 0, 100, Access.READ);
        Region local = fabric.allocate(100);
        Client early = connect();
        RemoteRegion before = early.endpoint.remote(key);
        early.succeed(() -> early.endpoint.read(local, 0, before, 0, 100, 0));
        owner.ask(Peer.REVOKE);
        Client.during(worker, 200);
        assertThat(early.complete(() -> early.endpoint.read(local, 0, before, 0, 100, 0))
                        .failure())
                .hasMessageContaining("the share is closed");

        Client late = connect();
        RemoteRegion after = late.endpoint.remote(key);
        assertThat(late.complete(() -> late.endpoint.read(local, 0, after, 0, 100, 0))
                        .failure()
                        .kind())
                .isEqualTo(Kind.ACCESS);
    }

    @Test
    void memoryClosedUnderAWritingPeerIsReleasedOnlyOnceOutOfReach() {
        int size = 8 << 20;
        MemorySegment memory = Arena.ofAuto().allocate(size);
        AtomicBoolean released = new AtomicBoolean();
        Region region = fabric.registerKeptAliveByCaller(memory, () -> {
            memory.fill((byte) 0);
            released.set(true);
        });
        Client client = connect();
        client.askToWrite(region.share(Access.READ_WRITE).key(), size, Long.MAX_VALUE);
        client.until(() -> memory.get(JAVA_LONG, 0) != 0);
        region.close();
        Client.until(worker, () -> released.get() && (client.closed || !client.messages.isEmpty()));
        Client.during(worker, 100);
        assertThat(memory.mismatch(MemorySegment.ofArray(new byte[size]))).isEqualTo(-1);
    }

    @Test
    void memoryThatAFrozenPeerCanStillReachIsNotGivenBack() {
        PeerProcess peer = privatePeer();
        MemorySegment memory = Arena.ofAuto().allocate(4096);
        AtomicBoolean released = new AtomicBoolean();
        Region region = fabric.registerKeptAliveByCaller(memory, () -> released.set(true));
        Client client = connect(peer);
        client.askToWrite(region.share(Access.READ_WRITE).key(), 4096, 1);
        assertThat(client.answer()).isZero();
        client.ask(Peer.SLEEP, 60_000);
        region.close();
        client.endpoint.abort();
        client.untilClosed();
        // shm checks no keys, and a provider that Verbena does not know is assumed not to.
        assertThat(released.get()).isEqualTo(!transport.matches("ofi:(shm|udp|strict.*)"));
    }

    @Test
    void regionsNeverShareAPage() {
        assertThat(Stream.generate(() -> fabric.allocate(1))
                        .limit(20)
                        .map(region -> region.segment().address() / 4096))
                .doesNotHaveDuplicates();
    }

    @Test
    void aRegionKeepsCollectableMemoryAlive() {
        Share share = fabric.register(Arena.ofAuto().allocate(1 << 20)).share(Access.READ_WRITE);
        System.gc();
        MemorySegment bystander = Arena.ofAuto().allocate(1 << 20);
        Client client = connect();
        client.askToWrite(share.key(), 1 << 20, 3);
        assertThat(client.answer()).isZero();
        assertThat(bystander.mismatch(MemorySegment.ofArray(new byte[1 << 20]))).isEqualTo(-1);
    }

    @Test
    void memoryThatCouldVanishNeedsTheCallersPromise() {
        MemorySegment closable = fabric.allocate(8).segment();
        for (MemorySegment memory : List.of(closable, MemorySegment.ofBuffer(ByteBuffer.allocateDirect(8)))) {
            assertThatThrownBy(() -> fabric.register(memory)).hasMessageContaining("registerKeptAliveByCaller");
            try (Region promised = fabric.registerKeptAliveByCaller(memory, () -> {})) {
                assertThat(promised.kind()).isEqualTo(Region.Kind.HOST);
            }
        }
        Region allocated = fabric.allocate(8);
        MemorySegment view = allocated.segment();
        allocated.close();
        assertThatThrownBy(() -> view.get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
    }
}
