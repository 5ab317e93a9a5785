package dev.verbena.core.large;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.TransportException.Kind;
import dev.verbena.Worker;
import dev.verbena.core.Loopback;
import dev.verbena.core.Loopback.End;
import dev.verbena.core.Loopback.Server;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Encoder;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// What a receiver spends on large messages, also from a peer that misstates them.
class LargeReceiverTest {
    @RegisterExtension
    final Loopback lab = new Loopback();

    private final Worker receiver =
            lab.worker(Loopback.builder().transports("tcp").maxMessageSize(1 << 30));
    private final Server server = new Server(receiver);

    /// Sends the first record of a message, and nothing more.
    private Socket claim(int length, int keyLength) throws IOException {
        Socket socket = new Socket(server.address.getAddress(), server.address.getPort());
        ByteBuffer out = ByteBuffer.allocate(100_000).order(ByteOrder.LITTLE_ENDIAN);
        out.put("VERBENA\2".getBytes(UTF_8));
        frame(
                out,
                Frames.HELLO,
                0,
                new Encoder().int64(1).bytes(new byte[16]).int8(1).text("tcp").text("tcp"));
        send(socket, out, () -> !server.accepted.isEmpty());
        frame(
                out,
                Frames.TRY,
                1,
                new Encoder().text("tcp").int8(3).int16(0).bytes(new byte[0]).int8(0xFF));
        int[] polls = {0};
        send(socket, out, () -> polls[0]++ > 1000);
        frame(out, Frames.CHOOSE, 1, new Encoder().int8(15));
        frame(out, Frames.READY, 0, new Encoder().int8(0));
        out.putLong(Frames.FIRST_DATA_TYPE | (long) LargeFormat.FIRST_RECORD << 8)
                .putInt(length)
                .putInt(keyLength);
        out.put(new byte[LargeFormat.LARGEST_SMALL]);
        End end = server.accepted.getLast();
        send(
                socket,
                out,
                () -> end.closed
                        || end.endpoint.counters().messagesReceived() > 0
                        || receiver.fabric().memory().allocated() > 256 << 10);
        return socket;
    }

    private static void frame(ByteBuffer out, int type, int argument, Encoder body) {
        out.putInt(type | body.toBytes().length << 8).putInt(argument).put(body.toBytes());
    }

    private void send(Socket socket, ByteBuffer out, BooleanSupplier done) throws IOException {
        socket.getOutputStream().write(out.array(), out.arrayOffset(), out.position());
        out.clear();
        lab.until(done);
    }

    @Test
    void aClaimedLengthCostsNothing() throws IOException {
        try (var _ = claim(1 << 30, 0)) {
            IntStream.range(0, 1000).forEach(_ -> receiver.poll());
            assertThat(server.accepted.getLast().closed).isFalse();
            assertThat(receiver.fabric().memory().allocated()).isLessThan(2 << 20);
        }
        lab.until(() -> server.accepted.getLast().closed);
        assertThat(server.accepted.getLast().cause.kind()).isEqualTo(Kind.PEER_LOST);
    }

    @ParameterizedTest
    @CsvSource({
        "1073741825, 0, PROTOCOL",
        "-1, 0, PROTOCOL",
        "5, 0, PROTOCOL",
        "100000, -1, PROTOCOL",
        "100000, 40, ACCESS"
    })
    void aDamagedFirstRecordEndsTheConnection(int length, int keyLength, Kind kind) throws IOException {
        try (var _ = claim(length, keyLength)) {
            lab.until(() -> server.accepted.getLast().closed);
            assertThat(server.accepted.getLast().cause.kind()).isEqualTo(kind);
        }
    }

    @Test
    void bothEndsGiveTheirMemoryBackOnceTheyAreIdle() {
        Worker sender = lab.worker(Loopback.builder());
        End client = lab.connect(sender, server);
        assertThat(server.accepted.getLast().endpoint.maxMessageSize()).isEqualTo(LargeFormat.LARGEST_SMALL);
        assertThat(client.endpoint.send(new byte[32 << 20])).isTrue();
        lab.until(() -> server.accepted.getLast().messages.size() == 1);
        for (Worker worker : List.of(sender, receiver)) {
            assertThat(worker.fabric().memory().allocated()).isGreaterThan(32 << 20);
        }
        for (Worker worker : List.of(sender, receiver)) {
            lab.until(() -> {
                ((DefaultWorker) worker).advanceTime(Duration.ofMillis(100));
                return worker.fabric().memory().allocated() < 4 << 20;
            });
        }
    }
}
