package dev.verbena.core.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.ByteStream;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Worker;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.Random;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
@ParameterizedClass
@ValueSource(strings = {"shm", "tcp"})
class ByteStreamTest {
    private final Fabric fabric;
    private final Worker worker;
    private final ByteStream writer = ByteStream.create(_ -> {});
    private final ByteStream reader = ByteStream.create(_ -> {});

    ByteStreamTest(String transport) {
        fabric = Fabric.builder().transports(transport).open();
        worker = fabric.newWorker();
    }

    @AfterEach
    void close() {
        fabric.close();
    }

    @Test
    void bytesArriveWholeHoweverTheyAreWrittenAndRead() {
        Random random = new Random(16);
        byte[] sent = new byte[12 << 20];
        random.nextBytes(sent);
        ByteBuffer direct = ByteBuffer.allocateDirect(sent.length).put(0, sent);
        ByteBuffer received = ByteBuffer.allocate(sent.length + 1);
        ByteStream eager = ByteStream.create(stream -> readSome(stream, received, random));
        connect(writer, eager);
        for (int done = 0; done < sent.length; ) {
            ByteBuffer[] parts = new ByteBuffer[1 + random.nextInt(4)];
            for (int i = 0, at = done; i < parts.length; i++) {
                int length = Math.min(sent.length - at, random.nextInt(1 << random.nextInt(19)));
                parts[i] = random.nextInt(4) > 0 ? direct.slice(at, length) : ByteBuffer.wrap(sent, at, length);
                at += length;
            }
            done += (int) writer.write(parts, 0, parts.length);
            if (random.nextInt(8) == 0) {
                worker.poll();
                readSome(eager, received, random);
            }
        }
        writer.shutdownOutput();
        until(() -> eager.read(received.limit(received.capacity())) < 0);
        assertThat(received.flip().mismatch(ByteBuffer.wrap(sent))).isEqualTo(-1);
    }

    @Test
    void aReaderThatStopsHoldsUpTheWriterAndStillGetsTheEnd() {
        connect(writer, reader);
        long written = 0;
        for (int idle = 0; idle < 20; idle++) {
            int count = writer.write(ByteBuffer.allocateDirect(100_000));
            written += count;
            idle = count > 0 ? 0 : idle;
            worker.await(Duration.ofMillis(1));
            assertThat(written).isLessThan(16 << 20);
        }
        assertThat(writer.isWritable()).isFalse();
        writer.shutdownOutput();
        ByteBuffer all = ByteBuffer.allocate((int) written + 1);
        until(() -> reader.read(all) < 0);
        assertThat(all.position()).isEqualTo(written);
    }

    @Test
    void oneDirectionOutlivesTheOther() {
        writer.shutdownOutput();
        connect(writer, reader);
        until(() -> reader.read(ByteBuffer.allocate(1)) < 0);
        assertThatThrownBy(() -> writer.write(ByteBuffer.allocate(1))).hasMessageContaining("shut down");
        reader.write(ByteBuffer.wrap(new byte[] {1, 2}));
        reader.close();
        ByteBuffer answer = ByteBuffer.allocate(2);
        until(() -> writer.read(answer) < 0);
        assertThat(answer.array()).containsExactly(1, 2);
    }

    @Test
    void anAbortIsNoCleanEnd() {
        connect(writer, reader);
        writer.write(ByteBuffer.allocate(3));
        until(() -> reader.available() == 3);
        Objects.requireNonNull(writer.endpoint()).abort();
        until(() -> !Objects.requireNonNull(reader.endpoint()).isConnected());
        assertThat(reader.read(ByteBuffer.allocate(9))).isEqualTo(3);
        until(reader::isReadable);
        assertThatThrownBy(() -> reader.read(ByteBuffer.allocate(1))).hasMessageContaining("aborted");
    }

    @Test
    void aPeerThatSendsMessagesIsNamed() {
        connect(reader, (endpoint, _) -> endpoint.send(new byte[9]));
        until(reader::isReadable);
        assertThatThrownBy(() -> reader.read(ByteBuffer.allocate(1))).hasMessageContaining("not a byte stream");
    }

    private static void readSome(ByteStream stream, ByteBuffer into, Random random) {
        stream.read(into.limit(Math.min(into.capacity(), into.position() + random.nextInt(1 << random.nextInt(19)))));
    }

    private void connect(ByteStream client, EndpointHandler server) {
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        worker.connect(
                worker.listen(any, request -> worker.accept(request, server)).address(), client);
        until(() -> client.endpoint() != null);
    }

    private void until(BooleanSupplier done) {
        while (!done.getAsBoolean()) {
            assertThat(Thread.interrupted()).as("timed out").isFalse();
            worker.await(Duration.ofMillis(1));
        }
    }
}
