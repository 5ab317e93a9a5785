package dev.verbena.core.wire;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.longs;

import dev.verbena.TransportException;
import dev.verbena.core.socket.Poller;
import dev.verbena.core.socket.TcpOption;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.spi.Encoder;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FramingTest {
    private static final int WITH_PAYLOAD = 40;

    private final BufferPool pool = new BufferPool();

    /// A socket that takes and gives bytes in pieces of any size, like a busy network.
    private static final class ChoppySocket implements TcpSocket {
        final Random random;
        final ByteBuffer bytes = ByteBuffer.allocate(8 << 20);
        int taken;

        ChoppySocket(Random random) {
            this.random = random;
        }

        private int some(int most) {
            return Math.min(most, random.nextInt(1 << random.nextInt(20)));
        }

        @Override
        public int read(MemorySegment target, long offset, int length) {
            assertThat(length).isPositive();
            int count = some(Math.min(length, bytes.position() - taken));
            MemorySegment.copy(bytes.array(), taken, target, JAVA_BYTE, offset, count);
            taken += count;
            return count;
        }

        @Override
        public int write(MemorySegment source, long offset, int length, boolean more) {
            int count = some(length);
            bytes.put(source.asSlice(offset, count).toArray(JAVA_BYTE));
            return count;
        }

        @Override
        public boolean finishConnect() {
            return true;
        }

        @Override
        public InetSocketAddress remoteAddress() {
            throw new AssertionError();
        }

        @Override
        public InetSocketAddress localAddress() {
            throw new AssertionError();
        }

        @Override
        public Delivery delivery(Duration timeout) {
            throw new AssertionError();
        }

        @Override
        public void bind(InetSocketAddress address) {
            throw new AssertionError();
        }

        @Override
        public void connect(InetSocketAddress address) {
            throw new AssertionError();
        }

        @Override
        public int getOption(TcpOption option) {
            throw new AssertionError();
        }

        @Override
        public void setOption(TcpOption option, int value) {
            throw new AssertionError();
        }

        @Override
        public void shutdownOutput() {
            throw new AssertionError();
        }

        @Override
        public void resetOnClose() {
            throw new AssertionError();
        }

        @Override
        public void wantRead(boolean wanted) {
            throw new AssertionError();
        }

        @Override
        public void wantWrite(boolean wanted) {}

        @Override
        public void keepAlive(Duration timeout) {}

        @Override
        public void attach(Poller poller, Poller.Ready ready) {}

        @Override
        public void detach() {}

        @Override
        public void close() {}
    }

    /// Memory that is reachable unless it is null.
    private record Bytes(MemorySegment pin, Runnable whenFinished) implements Payload {
        @Override
        public void unpin() {}

        @Override
        public void finished() {
            whenFinished.run();
        }
    }

    private static String describe(int type, int argument, byte[] body) {
        return type + " " + argument + " " + body.length + " " + Arrays.hashCode(body);
    }

    @AfterEach
    void free() {
        pool.close();
    }

    @Test
    void framesAndPayloadsSurviveAnyChopping() {
        qt().withFixedSeed(1)
                .withExamples(150)
                .withShrinkCycles(0)
                .forAll(longs().all())
                .checkAssert(seed -> {
                    Random random = new Random(seed);
                    ChoppySocket socket = new ChoppySocket(random);
                    FrameWriter writer = new FrameWriter(socket, pool, true);
                    List<String> written = new ArrayList<>();
                    List<String> read = new ArrayList<>();
                    FrameReader[] reader = new FrameReader[1];
                    reader[0] = new FrameReader(socket, pool, true, (type, argument, buffer, offset, length) -> {
                        if (type < WITH_PAYLOAD) {
                            read.add(describe(
                                    type,
                                    argument,
                                    buffer.asSlice(offset, length).toArray(JAVA_BYTE)));
                            return;
                        }
                        byte[] body = new byte[argument];
                        MemorySegment target = type == WITH_PAYLOAD + 2 ? null : MemorySegment.ofArray(body);
                        reader[0].expect(
                                new Bytes(target, () -> read.add(describe(type, argument, body))), 0, argument);
                    });
                    while (written.size() < 40 || read.size() < written.size()) {
                        if (written.size() < 40) {
                            written.addAll(writeOne(writer, random));
                        }
                        if (random.nextInt(3) == 0) {
                            writer.flush();
                            assertThatCode(reader[0]::read).doesNotThrowAnyException();
                        }
                    }
                    assertThat(read).isEqualTo(written);
                    assertThat(reader[0].isInsideFrame() || !writer.isEmpty()).isFalse();
                });
    }

    /// Payloads are of three types: whole, revoked at the writer, and revoked at the reader.
    private static List<String> writeOne(FrameWriter writer, Random random) {
        byte[] body = new byte[1 + random.nextInt(1 << random.nextInt(19))];
        random.nextBytes(body);
        if (body.length < 60_000 && random.nextInt(4) == 0) {
            Encoder control = new Encoder().bytes(body);
            writer.control(1, -1, control);
            return List.of(describe(1, -1, control.toBytes()));
        }
        if (body.length <= Frames.MAX_BODY && random.nextInt(3) == 0) {
            // Short bodies make it likely that the socket stops inside a header.
            MemorySegment[] bodies = new MemorySegment[1 + random.nextInt(4)];
            Arrays.setAll(bodies, _ -> MemorySegment.ofArray(body.clone()));
            int begun = writer.writeFrames(bodies, bodies.length, 32, 33);
            Stream.of(bodies).forEach(reused -> reused.fill((byte) 0));
            return IntStream.range(0, begun)
                    .mapToObj(i -> describe(i < bodies.length - 1 ? 32 : 33, 0, body))
                    .toList();
        }
        if (body.length <= Frames.MAX_BODY && random.nextBoolean()) {
            long at = writer.reserve(body.length);
            if (at < 0) {
                return List.of();
            }
            if (writer.takesTail() && random.nextBoolean()) {
                MemorySegment reused = MemorySegment.ofArray(body.clone());
                writer.commit(32, 7, body.length);
                writer.flushWithTail(reused, 0, body.length);
                reused.fill((byte) 0);
            } else {
                MemorySegment.copy(body, 0, writer.bytes(), JAVA_BYTE, at, body.length);
                writer.commit(32, 7, body.length);
            }
            return List.of(describe(32, 7, body));
        }
        if (writer.reserve(0, body.length) < 0) {
            return List.of();
        }
        int type = WITH_PAYLOAD + random.nextInt(3);
        writer.commit(type, body.length, 0);
        writer.attach(
                new Bytes(type == WITH_PAYLOAD + 1 ? null : MemorySegment.ofArray(body), () -> {}), 0, body.length);
        return List.of(describe(type, body.length, type == WITH_PAYLOAD ? body : new byte[body.length]));
    }

    @Test
    void noiseIsFramesOrAProtocolError() {
        qt().withFixedSeed(2).withExamples(300).forAll(longs().all()).checkAssert(seed -> {
            Random random = new Random(seed);
            ChoppySocket socket = new ChoppySocket(random);
            random.ints(2000).forEach(word -> socket.bytes.put((byte) (word % 3 == 0 ? word >> 8 : 0)));
            FrameReader reader = new FrameReader(
                    socket,
                    pool,
                    seed % 2 == 0,
                    (_, _, buffer, offset, length) ->
                            assertThat(offset + length).isLessThanOrEqualTo(Math.min(socket.taken, buffer.byteSize())));
            Throwable thrown = catchThrowable(() -> {
                while (socket.taken < socket.bytes.position()) {
                    reader.read();
                }
            });
            reader.close();
            assertThat(thrown == null
                            || (thrown instanceof TransportException e && e.kind() == TransportException.Kind.PROTOCOL))
                    .as("%s", thrown)
                    .isTrue();
        });
    }
}
