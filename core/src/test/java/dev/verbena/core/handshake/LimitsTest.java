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
import dev.verbena.core.worker.DefaultWorker;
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

    /// So long that no test sits it out.
    private static final Duration TIMEOUT = Duration.ofHours(8);

    private final DefaultWorker worker =
            (DefaultWorker) lab.worker(Loopback.builder().transports("tcp").connectTimeout(TIMEOUT));
    private final Worker clients =
            lab.worker(Loopback.builder().transports("tcp").connectTimeout(TIMEOUT));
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

    private static byte[] hello() {
        byte[] body = new Hello(1, new byte[0], List.of()).encode().toBytes();
        return hello(body.length, body);
    }

    /// Polls until the listener has done all that it will do without more time or more clients.
    private void settle() {
        for (int i = 0; i < 100; i++) {
            worker.advanceTime(Duration.ZERO);
            worker.await(Duration.ofMillis(1));
            clients.poll();
        }
    }

    private void dialSilently(InetSocketAddress address, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            dial(address, new byte[0]);
            worker.poll();
        }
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
        Server server = new Server(worker);
        dial(server.address, hello(100, new byte[99]));
        settle();
        worker.advanceTime(TIMEOUT.minusMinutes(5));
        worker.poll();
        assertThat(server.turnedAway).isEmpty();
        worker.advanceTime(Duration.ofMinutes(5));
        worker.poll();
        assertThat(server.turnedAway.getFirst().kind()).isEqualTo(Kind.TIMED_OUT);
    }

    @Test
    void aCrowdOfSilentClientsShutsNobodyOut() throws IOException {
        Server server = new Server(worker);
        dialSilently(server.address, 2 * 1024);
        End speaker = new End();
        clients.connect(server.address, speaker);
        settle();
        worker.advanceTime(TIMEOUT.dividedBy(2));
        settle();
        assertThat(server.turnedAway).hasSize(1024);
        worker.advanceTime(TIMEOUT.dividedBy(16));
        lab.until(() -> speaker.connected);
        assertThat(server.turnedAway)
                .hasSize(1025)
                .allSatisfy(cause -> assertThat(cause).hasMessageContaining("1024 later clients came"));
    }

    @Test
    void aBurstOfClientsThatAreSlowToSpeakWaitsAndNoneIsTurnedAway() throws IOException {
        List<ConnectionRequest> requests = new ArrayList<>();
        InetSocketAddress address =
                worker.listen(Loopback.ANY_PORT, requests::add).address();
        dialSilently(address, 1500);
        settle();
        worker.advanceTime(TIMEOUT.dividedBy(2).minusMinutes(5));
        settle();
        for (Socket socket : sockets) {
            socket.getOutputStream().write(hello());
        }
        lab.until(() -> requests.size() == 1500);
    }

    @Test
    void unansweredRequestsAreLimitedAndAnsweringOneMakesRoom() throws IOException {
        List<ConnectionRequest> requests = new ArrayList<>();
        InetSocketAddress address =
                worker.listen(Loopback.ANY_PORT, requests::add).address();
        while (sockets.size() < 4096) {
            dial(address, hello());
            lab.until(() -> sockets.size() - requests.size() < 50);
        }
        lab.until(() -> requests.size() == 4096);
        End late = new End();
        clients.connect(address, late);
        settle();
        assertThat(requests).hasSize(4096);
        assertThat(late.closed).isFalse();

        requests.getFirst().reject("no");
        lab.until(() -> requests.size() == 4097);
        worker.accept(requests.getLast(), new End());
        lab.until(() -> late.connected);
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
