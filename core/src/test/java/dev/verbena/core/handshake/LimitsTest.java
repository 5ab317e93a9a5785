package dev.verbena.core.handshake;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.ConnectionRequest;
import dev.verbena.TransportException.Kind;
import dev.verbena.Worker;
import dev.verbena.core.Loopback;
import dev.verbena.core.Loopback.End;
import dev.verbena.core.Loopback.Server;
import dev.verbena.core.wire.Frames;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LimitsTest {
    @RegisterExtension
    final Loopback lab = new Loopback();

    private final Worker worker = lab.worker(Loopback.builder().transports("tcp"));
    private final List<Socket> sockets = new ArrayList<>();

    @AfterEach
    void hangUp() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private Socket dial(InetSocketAddress address, byte[] first) throws IOException {
        sockets.add(new Socket(address.getAddress(), address.getPort()));
        sockets.getLast().getOutputStream().write(first);
        return sockets.getLast();
    }

    private static byte[] hello(int claimedLength, byte[] body) {
        return ByteBuffer.allocate(16 + body.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put("VERBENA\1".getBytes(US_ASCII))
                .putLong(Frames.HELLO | (long) claimedLength << 8)
                .put(body)
                .array();
    }

    @Test
    void aLongHelloIsRefusedAtItsHeader() throws IOException {
        Server server = new Server(worker);
        Socket greedy = dial(server.address, hello(4097, new byte[0]));
        lab.until(() -> !server.turnedAway.isEmpty());
        assertThat(greedy.getInputStream().readAllBytes()).asString(US_ASCII).contains("the limit is 4096");
    }

    @Test
    void aSlowHelloIsRefusedAtTheTimeout() throws IOException {
        Server server = new Server(lab.worker(Loopback.builder().connectTimeout(Duration.ofMillis(50))));
        dial(server.address, hello(100, new byte[99]));
        lab.until(() -> !server.turnedAway.isEmpty());
        assertThat(server.turnedAway.getFirst().kind()).isEqualTo(Kind.TIMED_OUT);
    }

    @Test
    void aCrowdOfSilentClientsShutsNobodyOut() throws IOException {
        Server server = new Server(worker);
        for (int i = 0; i < 1024; i++) {
            dial(server.address, new byte[0]);
            worker.poll();
        }
        assertThat(lab.connect(worker, server).cause).isNull();
        assertThat(server.turnedAway).singleElement().asString().contains("1024 later clients came");
    }

    @Test
    void unansweredRequestsAreLimitedAndAnsweringOneMakesRoom() throws IOException {
        List<ConnectionRequest> requests = new ArrayList<>();
        Worker patient = lab.worker(Loopback.builder().connectTimeout(Duration.ofMinutes(1)));
        InetSocketAddress address =
                patient.listen(Loopback.ANY_PORT, requests::add).address();
        byte[] body = new Hello(1, new byte[0], List.of()).encode().toBytes();
        while (sockets.size() < 4096) {
            dial(address, hello(body.length, body));
            lab.until(() -> sockets.size() - requests.size() < 50);
        }
        lab.until(() -> requests.size() == 4096);
        End late = new End();
        worker.connect(address, late);
        lab.until(() -> late.closed);
        assertThat(late.cause).hasMessageContaining("4096 requests are waiting");

        requests.getFirst().reject("no");
        worker.connect(address, new End());
        lab.until(() -> requests.size() == 4097);
    }

    @Test
    void endpointsAreLimitedAtEitherEndUntilOneCloses() {
        Server server = new Server(lab.worker(Loopback.builder().maxEndpoints(1)));
        End first = lab.connect(worker, server);

        End second = lab.connect(worker, server);
        assertThat(second.cause).hasMessageContainingAll("the server rejected", "limit of 1 endpoints");
        assertThat(lab.connect(server.worker, new Server(worker)).cause.kind()).isEqualTo(Kind.RESOURCE);

        first.endpoint.close();
        lab.until(() -> first.closed && server.accepted.getFirst().closed);
        assertThat(lab.connect(worker, server).cause).isNull();
    }
}
