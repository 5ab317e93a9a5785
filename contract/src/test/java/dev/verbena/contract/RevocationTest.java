package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.Worker;
import dev.verbena.core.memory.Key;
import dev.verbena.lab.Lab;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// Closing a share while a peer uses it. `-Dverbena.lab.races=N` sets how many races are run.
class RevocationTest extends Contract {
    private static final int RACES =
            Integer.getInteger("verbena.lab.races", Lab.isExhaustive() && SLOWNESS == 1 ? 10_000 : 100 / SLOWNESS);
    private static final int SIZE = 512 << 10;

    @Test
    @Timeout(value = 60, unit = TimeUnit.MINUTES)
    void noWriteLandsOnceCloseHasReturned() throws InterruptedException {
        assumeRevocation();
        Random random = new Random(3);
        Region region = fabric.allocate(SIZE);
        MemorySegment memory = region.segment();
        MemorySegment zeros = Arena.ofAuto().allocate(SIZE);
        Client client = connect();
        for (int race = 0; race < RACES; race++) {
            Client writer = client;
            Share share = region.share(Access.READ_WRITE);
            long delay = random.nextInt(100_000);
            // The worker must go on polling, since on tcp it is the one that writes.
            Thread closer = Thread.ofPlatform().unstarted(() -> {
                LockSupport.parkNanos(delay);
                share.close();
                Pattern.eraseFromTheEnd(memory);
                worker.wakeUp();
            });
            writer.askToWrite(share.key(), SIZE, Long.MAX_VALUE);
            while (memory.get(JAVA_LONG, 0) == 0 && !writer.closed) {
                worker.await(Duration.ofMillis(1));
            }
            closer.start();
            Client.until(worker, () -> writer.closed || !writer.messages.isEmpty());
            closer.join();

            assertThat(share.isRevoked()).isTrue();
            assertThat(memory.mismatch(zeros)).as("race %d", race).isEqualTo(-1);
            boolean lives = transport.matches("shm|tcp");
            if (lives) {
                assertThat(writer.answer()).as("writes that failed").isPositive();
            } else {
                writer.endpoint.abort();
            }
            client = lives ? writer : connect();
        }
    }

    @Test
    void noReadSucceedsWithBytesThatWereStoredAfterClose() {
        assumeRevocation();
        Random random = new Random(4);
        MemorySegment shared = MemorySegment.ofArray(Pattern.of(1, SIZE));
        Region local = fabric.allocate(SIZE);
        Client owner = connect();
        for (int race = 0; race < 50 / SLOWNESS; race++) {
            Client reader = connect();
            RemoteRegion remote = reader.endpoint.remote(owner.keyOf(SIZE, 0, SIZE, Access.READ));
            BooleanSupplier read = () -> reader.endpoint.read(local, 0, remote, 0, SIZE, 0);
            for (int before = random.nextInt(3); before >= 0; before--) {
                reader.succeed(read);
            }

            owner.send(Peer.command(Peer.REVOKE_AND_ERASE));
            while (reader.complete(read).failure() == null) {
                assertThat(local.segment().mismatch(shared)).as("race %d", race).isEqualTo(-1);
            }

            owner.answer();
            reader.endpoint.abort();
        }
    }

    @Test
    void aShareThatClosesWhileItIsBeingLeasedLeavesTheConnectionAlone() {
        assumeTrue(transport.equals("ofi:tcp"), "its keys are leased, and it joins two endpoints of one process");
        Worker owner = fabric.newWorker();
        Client client = new Client();
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        client.endpoint = worker.connect(
                owner.listen(any, request -> owner.accept(request, (_, _) -> {}))
                        .address(),
                client);
        CompletableFuture<Void> polling = CompletableFuture.runAsync(
                () -> {
                    while (owner.isOpen()) {
                        owner.await(Duration.ofSeconds(1));
                    }
                },
                task -> Thread.ofPlatform().daemon().start(task));
        client.until(() -> client.connected);
        Region region = fabric.allocate(4096);
        Random random = new Random(1);

        for (int race = 0; race < 5 * RACES; race++) {
            Share share = region.share(Access.READ);
            Key key = Key.decode(share.key());
            for (int size = 1; size <= 16; size++) {
                client.endpoint.remote(new Key(key.fabric(), key.secret(), size, Access.READ, true, Map.of()).encode());
            }
            worker.poll();
            LockSupport.parkNanos(random.nextInt(200_000));
            share.close();
        }

        client.endpoint.close();
        assertThat(client.untilClosed()).isNull();
        owner.close();
        polling.join();
    }

    @Test
    void aStoppedPeerHoldsUpCloseOnlyUntilTheTimeoutAndAKilledOneNotAtAll() {
        assumeTrue(transport.equals("shm") && Integer.getInteger("verbena.shm.regions") == null, "it needs a mapping");
        reopen(options -> options.closeTimeout(Duration.ofMillis(300)));
        PeerProcess peer = doomedPeer();
        int size = 32 << 20;
        Region region;
        Share share;
        // A writer is copying nearly all the time, so few tries stop it anywhere else.
        do {
            peer.child().signal("CONT");
            region = fabric.allocate(size);
            share = startWriter(peer, region);
            peer.child().signal("STOP");
            Client.during(worker, 20);
            share.close();
        } while (share.isRevoked());

        long address = region.segment().address();
        region.close();
        assertThat(fabric.allocate(size).segment().address()).isNotEqualTo(address);
        peer.child().signal("CONT");
        Client.until(worker, share::isRevoked);

        reopen(options -> options.closeTimeout(Duration.ofHours(1)));
        Share held = startWriter(peer, fabric.allocate(size));
        peer.child().signal("STOP");
        CompletableFuture<Void> closing = CompletableFuture.runAsync(held::close);
        Client.during(worker, 50);
        peer.child().kill();
        assertThat(closing).succeedsWithin(Duration.ofSeconds(20));
        assertThat(held.isRevoked()).isTrue();
    }

    private void assumeRevocation() {
        assumeFalse(transport.startsWith("ofi:") && !transport.equals("ofi:verbs"), "the provider cannot revoke");
    }

    private Share startWriter(PeerProcess peer, Region region) {
        Share share = region.share(Access.READ_WRITE);
        Client client = connect(peer);
        client.askToWrite(share.key(), region.size(), Long.MAX_VALUE);
        client.until(() -> region.segment().get(JAVA_LONG, 0) != 0);
        return share;
    }
}
