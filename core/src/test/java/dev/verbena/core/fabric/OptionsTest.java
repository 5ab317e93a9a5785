package dev.verbena.core.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.verbena.EndpointOptions;
import dev.verbena.Lane;
import dev.verbena.Worker;
import dev.verbena.core.Loopback;
import dev.verbena.core.Loopback.End;
import dev.verbena.core.Loopback.Server;
import dev.verbena.lab.Lab;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// What one connection may set for itself, and `push`.
class OptionsTest {
    @RegisterExtension
    final Loopback lab = new Loopback();

    private final Server server = new Server(lab.worker(Loopback.builder()));

    @Test
    void aConnectionNarrowsItsFabricsListButCannotWidenIt() {
        EndpointOptions tcp = EndpointOptions.builder().transports("TCP").build();
        End narrowed = lab.connect(lab.worker(Loopback.builder()), server, tcp);
        assertThat(narrowed.endpoint.lanes()).extracting(Lane::transport).containsOnly("tcp");

        Worker strict = lab.worker(Loopback.builder().transports("shm"));
        assertThat(lab.connect(strict, server, tcp).cause).hasMessageContaining("tcp (the fabric's list leaves it out");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lab.connect(
                        strict,
                        server,
                        EndpointOptions.builder().transports("pigeon").build()));
    }

    @Test
    void aConnectionLeavesFromTheAddressThatItNames() {
        Worker worker = lab.worker(Loopback.builder());
        InetSocketAddress from = new InetSocketAddress("127.0.0.2", Lab.freePort());
        lab.connect(worker, server, EndpointOptions.builder().localAddress(from).build());
        assertThat(server.accepted.getLast().endpoint.remoteAddress()).isEqualTo(from);

        End taken = lab.connect(
                worker,
                server,
                EndpointOptions.builder().localAddress(server.address).build());
        assertThat(taken.cause).hasMessageContainingAll("Address already in use", "choose a free port");
    }

    @Test
    void pushSendsABurstWithoutAPoll() {
        End client = lab.connect(lab.worker(Loopback.builder().transports("tcp")), server);
        IntStream.range(0, 3).forEach(_ -> client.endpoint.send(MemorySegment.ofArray(new byte[1])));
        client.endpoint.push();
        while (server.accepted.getLast().messages.size() < 3) {
            assertThat(server.worker.await(Duration.ofSeconds(10))).isPositive();
        }
    }
}
