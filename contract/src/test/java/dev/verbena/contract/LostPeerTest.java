package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Worker;
import dev.verbena.lab.Child;
import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Network;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;

/// A peer's process dies, or its host goes silent, in the middle of traffic.
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LostPeerTest extends Contract {
    private static Network network;
    private static Child partition;

    /// The socket notices on every transport, so CI tries two. The guest's device cannot be put in a namespace.
    private static boolean isPartitioned(String transport) {
        return !Guest.isInside() && (Lab.isExhaustive() || transport.equals("tcp") || transport.equals("ofi:tcp"));
    }

    /// [Partition] mostly waits, so it runs beside the other test.
    @BeforeParameterizedClassInvocation
    static void startPartition(String transport) {
        if (isPartitioned(transport)) {
            network = new Network();
            partition = Child.start(network.inside(new Jvm().quickStart().command(Partition.class, transport)));
        }
    }

    @AfterParameterizedClassInvocation
    static void endPartition(String transport) {
        if (isPartitioned(transport)) {
            partition.close();
            network.close();
        }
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

    /// [FaultsTest] has kills too, at every phase.
    @Test
    @Exhaustive
    @Order(1)
    void aPeerKilledInTheMiddleOfATransferHangsNothing() {
        assertThat(new Jvm().run(Killer.class, transport).successfully().lines())
                .hasSize(Killer.ROUNDS)
                .containsOnly("PEER_LOST");
    }

    /// The kernel may destroy a dying process's keys before it closes its socket.
    @Test
    void aRefusalFromAPeerThatIsDyingIsBlamedOnItsDeath() {
        assumeTrue(transport.matches("verbs|mlx5|gga|ofi:verbs"), "elsewhere a refusal leaves the connection alone");
        PeerProcess peer = doomedPeer();
        Client client = connect(peer);
        RemoteRegion remote = client.share(64);
        Region local = fabric.allocate(64);
        client.succeed(() -> client.endpoint.read(local, 0, remote, 0, 64, 0));
        client.ask(Peer.REVOKE);
        client.ask(Peer.SLEEP, 60_000);

        assertThat(client.complete(() -> client.endpoint.read(local, 0, remote, 0, 64, 0))
                        .failure())
                .isNotNull();
        peer.close();

        assertThat(client.untilClosed()).hasMessageContaining("its process has probably died");
    }

    /// In a namespace of its own: outlasts a peer that does not poll, and then loses its host.
    static final class Partition {
        public static void main(String[] arguments) {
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

                Network.drop(100);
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
    @Order(2)
    void aSilentHostIsNoticedButAPeerThatMerelyDoesNotPollIsLeftAlone() {
        assumeTrue(isPartitioned(transport), "only in ./run-tests --all, and outside the guest");
        assertThat(partition.finish().successfully().lines())
                .hasSize(2)
                .allMatch(line -> line.contains("silent for 2 s"));
    }
}
