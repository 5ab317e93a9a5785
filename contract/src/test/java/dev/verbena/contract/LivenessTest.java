package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException.Kind;
import dev.verbena.lab.Model;
import dev.verbena.lab.ModelControl;
import java.io.File;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/// The rules for dead and stalled peers.
class LivenessTest extends Contract {
    @Test
    void whenAPeerIsKilledEveryPendingOperationFailsWithinASecond() {
        List<String> files = List.of(new File("/dev/shm").list());
        PeerProcess peer = doomedPeer();
        Client bystander = connect();
        Client client = connect(peer);
        client.ask(Peer.FOREIGN);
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

    @Test
    void anOperationThatStallsFailsAtTheDeadline() {
        reopen(builder -> builder.stallTimeout(Duration.ofMillis(400)));
        assumeTrue(connect().endpoint.needsPeerProgress(), "the adapter answers for a stalled peer");
        Client client = connect(privatePeer());
        client.ask(Peer.FOREIGN);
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
}
