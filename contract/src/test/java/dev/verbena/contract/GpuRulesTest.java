package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Route;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.memory.Key;
import dev.verbena.cuda.CudaMemory;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.Lab;
import dev.verbena.lab.OtherCudaLibrary;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// The rules for access, revoking, limits and failures, with a GPU's memory.
class GpuRulesTest extends GpuContract {
    private static final int STAGING_BUFFER = 4 << 20;

    @Test
    void aForgedKeyGainsNoRightAndNoByteAndAClosedShareIsRefused() {
        Client owner = connectTo(0);
        byte[] key = owner.keyOf(100_000, 0, 100, Access.READ);
        Key real = Key.decode(key);
        byte[] forged =
                new Key(real.fabric(), real.secret(), 100_000, Access.READ_WRITE, true, real.descriptors()).encode();
        Buffer local = allocate(0, 1000);
        // An adapter's refusal ends the connection.
        Client writer = connectTo(0);
        Client reader = connectTo(0);
        Client early = connectTo(0);
        RemoteRegion toWrite = writer.endpoint.remote(forged);
        RemoteRegion toRead = reader.endpoint.remote(forged);
        RemoteRegion honest = early.endpoint.remote(key);

        assertRefused(writer.complete(() -> writer.endpoint.write(local.region(), 0, toWrite, 0, 100, 0)));
        assertRefused(reader.complete(() -> reader.endpoint.read(local.region(), 0, toRead, 50, 51, 0)));
        assertThat(local.get(0, 1000)).containsOnly(0);
        early.succeed(() -> early.endpoint.read(local.region(), 0, honest, 0, 100, 0));
        assertThat(local.get(0, 100)).isEqualTo(Arrays.copyOf(Pattern.of(1, 100_000), 100));

        owner.ask(Peer.REVOKE);
        assertRefused(early.complete(() -> early.endpoint.read(local.region(), 0, honest, 0, 100, 0)));
    }

    /// Where it is staged, this holds even on a provider that cannot revoke.
    @ParameterizedTest
    @ValueSource(ints = {0, GpuPeer.HOST})
    void noWriteLandsOnceCloseHasReturned(int writerPlace) throws InterruptedException {
        int size = 1 << 20;
        Buffer local = allocate(0, size);
        Random random = new Random(3);
        Client client = connectTo(writerPlace);

        for (int race = 0; race < (Lab.isExhaustive() ? 1000 : 10); race++) {
            Client writer = client;
            Share share = local.region().share(Access.READ_WRITE);
            long delay = random.nextInt(300_000);
            writer.askToWrite(share.key(), size, Long.MAX_VALUE);
            while (local.get(0, 1)[0] == 0 && !writer.closed) {
                worker.await(Duration.ofMillis(1));
            }
            AtomicBoolean revoked = new AtomicBoolean();
            Thread closer = Thread.ofPlatform().start(() -> {
                LockSupport.parkNanos(delay);
                share.close();
                revoked.set(share.isRevoked());
                local.onGpu().fill(0, size, (byte) 0);
                worker.wakeUp();
            });
            Client.until(worker, () -> writer.closed || !writer.messages.isEmpty());
            closer.join();

            assumeTrue(revoked.get() || !transport.startsWith("ofi:"), "the provider reaches it, and cannot revoke");
            assertThat(Arrays.mismatch(local.get(0, size), new byte[size]))
                    .as("race %d", race)
                    .isEqualTo(-1);
            if (isOnAdapter() || transport.startsWith("ofi:")) {
                writer.endpoint.abort();
                client = connectTo(writerPlace);
            } else {
                assertThat(writer.answer()).as("writes that failed").isOne();
            }
        }
    }

    @Test
    void memoryIsGivenBackOnlyOnceThePeerHasClosedItsHandle() {
        assumeTrue(transport.equals("shm"), "only shm has IPC");
        OtherCudaLibrary other = own(new OtherCudaLibrary(true));
        long address = other.allocate(4096);
        Client client = connectTo(0);
        AtomicInteger released = new AtomicInteger();
        long early = Gpus.earlyFrees();

        // A handle would open the rest of the allocation, so the peer gets none for a part.
        for (int size : new int[] {4095, 4096}) {
            released.set(0);
            Buffer local =
                    Buffer.of(fabric, CudaMemory.wrapKeptAliveByCaller(address, size, released::incrementAndGet));
            client.askToWrite(local.region().share(Access.READ_WRITE).key(), size, 1);
            assertThat(client.answer()).isZero();
            local.close();
            assertThat(released).hasValue(size == 4096 ? 0 : 1);
            client.until(() -> released.get() == 1);
        }
        Buffer own = allocate(0, 4096);
        client.askToWrite(own.region().share(Access.READ_WRITE).key(), 4096, 1);
        assertThat(client.answer()).isZero();
        long live = Gpus.liveObjects();
        own.close();
        client.until(() -> Gpus.areReal() || Gpus.liveObjects() < live);
        assertThat(Gpus.earlyFrees()).isEqualTo(early);
    }

    @Test
    void aPeerInAnotherContainerIsStaged() {
        assumeTrue(transport.equals("shm"), "only shm has IPC");
        assumeStandIn();
        Client client =
                connect(own(PeerProcess.owning(Container.withItsOwnProc().start(GpuPeer.class), transport)));
        RemoteRegion remote = client.share(1000);
        Buffer local = allocate(0, 1000);
        assertThat(client.endpoint.route(local.region(), remote).kind()).isEqualTo(Route.Kind.UNKNOWN);

        client.succeed(() -> client.endpoint.read(local.region(), 0, remote, 0, 1000, 0));

        assertThat(local.get(0, 1000)).isEqualTo(Pattern.of(1, 1000));
        assertThat(client.endpoint.route(local.region(), remote).kind()).isEqualTo(Route.Kind.STAGED);
    }

    @Test
    void aPeerThatDiesFailsEveryOperationAndLeavesNothingOnTheGpu() {
        assumeTrue(transport.matches("shm|tcp|ofi:tcp"), "the other transports add nothing but a JVM's start");
        allocate(0, 1).get(0, 1);
        PeerProcess peer = own(PeerProcess.owning(newGpuJvm(), transport));
        Client client = connect(peer);
        RemoteRegion remote = client.share(3 << 20);
        OtherCudaLibrary other = own(new OtherCudaLibrary(false));
        long address = other.allocate(3 << 20);
        AtomicBoolean released = new AtomicBoolean();
        Buffer local = Buffer.of(fabric, CudaMemory.wrapKeptAliveByCaller(address, 3 << 20, () -> released.set(true)));
        client.succeed(() -> client.endpoint.read(local.region(), 0, remote, 0, 8, 0));
        for (int i = 0; i < 100; i++) {
            assertThat(client.endpoint.read(local.region(), 0, remote, 0, 3 << 20, i))
                    .isTrue();
            assertThat(client.endpoint.write(local.region(), 0, remote, 0, 3 << 20, i))
                    .isTrue();
        }
        local.close();
        client.until(() -> client.completions.size() > 2);

        peer.child().kill();

        assertThat(client.untilClosed().kind()).isEqualTo(Kind.PEER_LOST);
        assertThat(client.completions).hasSize(201);
        assertThat(client.completions.getLast().failure()).isNotNull();
        assertThat(released).isTrue();
    }

    @Test
    void aGpuThatFailsAtEitherEndFailsTheOperationAndNotTheConnection() {
        assumeStandIn();
        Client client = connectTo(2);
        RemoteRegion remote = client.share(2 << 20);
        Buffer local = allocate(2, 2 << 20);
        Region host = fabric.allocate(2 << 20);
        BooleanSupplier write = () -> client.endpoint.write(local.region(), 0, remote, 0, 2 << 20, 0);
        client.succeed(write);

        Gpus.setRuined(true);
        Client.Done here = client.complete(write);
        Gpus.setRuined(false);
        client.ask(GpuPeer.RUIN, 1);
        Client.Done there = client.complete(() -> client.endpoint.read(host, 0, remote, 0, 2 << 20, 0));
        client.ask(GpuPeer.RUIN, 0);

        assertThat(here.failure()).hasMessageContaining("CUDA_ERROR_ILLEGAL_ADDRESS");
        assertThat(there.failure()).hasMessageContainingAll("on the peer", "CUDA_ERROR_ILLEGAL_ADDRESS");
        assertThat(List.of(here.failure().kind(), there.failure().kind())).containsOnly(Kind.DEVICE);
        client.succeed(write);
    }

    @Test
    void stagingMemoryIsHeldOnlyWhileItIsUsedAndCountsAgainstTheLimit() {
        assumeTrue(transport.equals("tcp"), "it is the same on all, and tcp's own memory is small");
        reopen(options -> options.memoryLimit(11L * STAGING_BUFFER));
        Buffer local = allocate(0, 100);
        List<Client> clients = Stream.generate(() -> connectTo(0)).limit(12).toList();
        List<RemoteRegion> remotes =
                clients.stream().map(client -> client.share(100)).toList();
        long before = clients.getFirst().ask(GpuPeer.ALLOCATED);

        for (int i = 0; i < clients.size(); i++) {
            assertThat(clients.get(i).endpoint.read(local.region(), 0, remotes.get(i), 0, 100, 0))
                    .isTrue();
        }
        Client.until(worker, () -> clients.stream().allMatch(client -> client.completions.size() == 1));

        assertThat(clients.stream()
                        .map(client -> client.completions.getFirst().failure())
                        .filter(Objects::nonNull))
                .hasSizeBetween(1, 3)
                .allSatisfy(failure -> assertThat(failure).hasMessageContaining("memoryLimit"));
        assertThat(clients.getFirst().ask(GpuPeer.ALLOCATED) - before).isGreaterThan(6L * STAGING_BUFFER);
        Client.until(worker, () -> fabric.memory().allocated() < 5L * STAGING_BUFFER);
        while (clients.getFirst().ask(GpuPeer.ALLOCATED) - before >= 5L * STAGING_BUFFER) {
            Client.during(worker, 10);
        }
        Client last = clients.getLast();
        last.succeed(() -> last.endpoint.read(local.region(), 0, remotes.getLast(), 0, 100, 0));
    }

    private static void assertRefused(Client.Done done) {
        assertThat(done.failure())
                .isNotNull()
                .extracting(TransportException::kind)
                .isEqualTo(Kind.ACCESS);
    }
}
