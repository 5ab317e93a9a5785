package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException.Kind;
import dev.verbena.Worker;
import dev.verbena.lab.Child;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.lab.ModelControl;
import dev.verbena.lab.Network;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// The rules for dead and stalled peers.
class LivenessTest extends Contract {
    @Test
    void whenAPeerIsKilledEveryPendingOperationFailsWithinASecond() {
        List<String> files = List.of(new File("/dev/shm").list());
        PeerProcess peer = doomedPeer();
        Client bystander = connect();
        Client client = connect(peer);
        RemoteRegion remote = client.share(1 << 20);
        Region local = fabric.allocate(1 << 20);
        client.ask(Peer.SLEEP, 60_000);
        Client.during(worker, 50);
        if (Model.isInside()) {
            // The adapter needs nothing of the peer, and would finish them all before the kill.
            ModelControl.pause(true);
            own(() -> ModelControl.pause(false));
        }
        for (int i = 0; i < 100; i++) {
            assertThat(client.endpoint.write(local, 0, remote, 0, 1 << 20, i)).isTrue();
        }
        assertThat(client.endpoint.flush(100)).isTrue();
        Client.during(worker, 50);

        peer.child().kill();
        long killed = System.nanoTime();
        assertThat(client.untilClosed().kind()).isEqualTo(Kind.PEER_LOST);
        assertThat(millisSince(killed)).isLessThan(1000L * SLOWNESS);
        assertThat(client.completions)
                .extracting(Client.Done::token)
                .hasSize(101)
                .doesNotHaveDuplicates();
        assertThat(client.completions.getLast().failure()).hasMessageContaining("has probably died");
        assertThatThrownBy(() -> client.send(new byte[1])).hasMessageContaining("has probably died");
        if (Model.isInside()) {
            ModelControl.pause(false);
        }
        assertThat(bystander.ask(Peer.COUNT, 1)).isZero();
        assertThat(new File("/dev/shm").list()).isSubsetOf(files);
    }

    /// Kills peers while both sides copy, which is when a provider is likeliest to hold a shared lock.
    static final class Killer {
        static final int ROUNDS = Guest.isInside() ? 1 : 4;

        public static void main(String[] arguments) {
            // The first peer starts up while this JVM does.
            var first = CompletableFuture.supplyAsync(() -> PeerProcess.start(arguments[0]));
            try (Fabric fabric = patient().transports(arguments[0]).open();
                    Worker worker = fabric.newWorker()) {
                Region local = fabric.allocate(16 << 20);
                for (int round = 0; round < ROUNDS; round++) {
                    PeerProcess peer = round == 0 ? first.join() : PeerProcess.start(arguments[0]);
                    Client client = new Client().connect(worker, peer.address());
                    RemoteRegion remote = client.share(local.size());
                    client.askToWrite(local.share(Access.READ_WRITE).key(), local.size(), -Long.MAX_VALUE);
                    CompletableFuture<Long> killed = CompletableFuture.supplyAsync(
                            () -> {
                                peer.close();
                                return System.nanoTime();
                            },
                            CompletableFuture.delayedExecutor(200 + 7L * round, TimeUnit.MILLISECONDS));
                    int accepted = 0;
                    for (; !client.closed; worker.poll()) {
                        accepted += client.endpoint.write(local, 0, remote, 0, 8192, 0) ? 1 : 0;
                    }
                    assertThat(millisSince(killed.join())).isLessThan(1000L * SLOWNESS);
                    assertThat(client.completions).hasSize(accepted);
                    System.out.println(client.cause.kind());
                }
            }
        }
    }

    @Test
    @Tag("slow")
    void aPeerKilledInTheMiddleOfATransferHangsNothing() {
        assertThat(new Jvm().run(Killer.class, transport).successfully().lines())
                .hasSize(Killer.ROUNDS)
                .containsOnly("PEER_LOST");
    }

    @Test
    void anOperationThatStallsFailsAtTheDeadline() {
        reopen(builder -> builder.stallTimeout(Duration.ofMillis(400)));
        assumeTrue(connect().endpoint.needsPeerProgress(), "the adapter answers for a stalled peer");
        Client client = connect(privatePeer());
        byte[] key = client.keyOf(1 << 20, 0, 1 << 20, Access.READ_WRITE);
        client.ask(Peer.SLEEP, 60_000);
        Client.during(worker, 50);
        RemoteRegion remote = client.endpoint.remote(key);
        long start = System.nanoTime();
        Client.Done done =
                client.complete(() -> client.endpoint.write(fabric.allocate(1 << 20), 0, remote, 0, 1 << 20, 0));
        assertThat(done.failure().kind()).isEqualTo(Kind.TIMED_OUT);
        assertThat(done.failure()).hasMessageContaining("no progress for 400 ms");
        assertThat(millisSince(start)).isGreaterThanOrEqualTo(350);
    }

    /// In a namespace of its own: outlasts a peer that does not poll, and then loses its host.
    static final class Partition {
        public static void main(String[] arguments) throws IOException {
            try (Fabric fabric = Fabric.builder()
                            .transports(arguments[0])
                            .livenessTimeout(Duration.ofSeconds(2))
                            .open();
                    Worker worker = fabric.newWorker();
                    PeerProcess peer = PeerProcess.start(arguments[0])) {
                Client idle = new Client().connect(worker, peer.address());
                Client busy = new Client().connect(worker, peer.address());
                RemoteRegion remote = busy.share(32 << 20);
                Region local = fabric.allocate(32 << 20);
                busy.ask(Peer.SLEEP, 3500);
                busy.succeed(() -> busy.endpoint.write(local, 0, remote, 0, local.size(), 0));
                assertThat(idle.ask(Peer.COUNT, 1)).isZero();
                Client.during(worker, 300);

                Network.dropEverything();
                long cut = System.nanoTime();
                if (isNative()) {
                    busy.endpoint.write(local, 0, remote, 0, local.size(), 0);
                }
                System.out.println(idle.untilClosed().getMessage());
                System.out.println(busy.untilClosed().getMessage());
                assertThat(millisSince(cut)).isLessThan(4000);
            }
        }
    }

    @Test
    @Tag("slow")
    void aSilentHostIsNoticedButAPeerThatMerelyDoesNotPollIsLeftAlone() {
        assumeTrue(!Guest.isInside(), "the socket tells this, and the guest's device is not in the namespace");
        List<String> command = own(new Network()).inside(new Jvm().command(Partition.class, transport));
        assertThat(Child.run(command).successfully().lines())
                .hasSize(2)
                .allMatch(line -> line.contains("silent for 2 s"));
    }
}
