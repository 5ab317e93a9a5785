package dev.verbena.core.blocking;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Connection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/// A connection as a stream of bytes.
class ChannelTest extends Pairs {
    @Test
    void aStreamIsEchoedAfterAHalfClose() throws Exception {
        byte[] sent = bytes(20 << 20, 1);
        Waiting<Long> echo = Waiting.on(() -> {
            try (Connection accepted = server.accept(LONG)) {
                return accepted.inputStream(LONG).transferTo(accepted.outputStream(LONG));
            }
        });
        Waiting<byte[]> reader = Waiting.on(() -> client.inputStream(LONG).readAllBytes());
        client.outputStream(LONG).write(sent);
        client.shutdownOutput();
        assertThat(Arrays.equals(reader.outcome().get(), sent)).isTrue();
        assertThat(echo.outcome().get()).isEqualTo(sent.length);
        assertThatThrownBy(() -> client.receive(LONG)).hasMessageContaining("carries a stream");
    }

    @Test
    void aDirectBufferMayBeReusedAsSoonAsItIsWritten() throws Exception {
        byte[] sent = bytes(200 * 50_000, 4);
        ByteChannel near = client.channel(LONG);
        // Nobody reads until the writer has filled the socket and waits.
        Waiting<Boolean> writer = Waiting.on(() -> {
            ByteBuffer reused = ByteBuffer.allocateDirect(50_000);
            for (int at = 0; at < sent.length; at += reused.capacity()) {
                near.write(reused.clear().put(sent, at, reused.capacity()).flip());
            }
            client.shutdownOutput();
            return true;
        });

        assertThat(Arrays.equals(server.accept(LONG).inputStream(LONG).readAllBytes(), sent))
                .isTrue();
        assertThat(writer.outcome().get()).isTrue();
    }

    @Test
    void aTimeoutOrAnInterruptLeavesTheStreamWhole() throws Exception {
        ByteChannel far = server.accept(LONG).channel(LONG);
        ByteChannel brief = client.channel(SHORT);
        try (Arena arena = Arena.ofConfined()) {
            ByteBuffer source =
                    arena.allocateFrom(JAVA_BYTE, bytes(16 << 20, 2)).asByteBuffer();
            assertThatThrownBy(() -> brief.read(source.duplicate())).isInstanceOf(SocketTimeoutException.class);
            assertThatThrownBy(() -> brief.write(source)).isInstanceOf(SocketTimeoutException.class);
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> brief.write(source)).isExactlyInstanceOf(InterruptedIOException.class);
            assertThat(Thread.interrupted()).isTrue();
            client.shutdownOutput();
            ByteBuffer target = arena.allocate(source.capacity()).asByteBuffer();
            while (far.read(target) >= 0) {}
            assertThat(target.position()).isPositive();
            assertThat(target.flip().mismatch(source.flip())).isEqualTo(-1);
        }
    }

    @Test
    void aBrokenStreamNeverLooksEnded() throws Exception {
        Connection accepted = server.accept(LONG);
        Waiting<Integer> reader = Waiting.on(() -> client.inputStream(LONG).read());
        Waiting<Integer> own = Waiting.on(() -> accepted.inputStream(LONG).read());
        accepted.abort();
        assertThat(reader.failure()).isExactlyInstanceOf(IOException.class).hasMessageContaining("aborted");
        assertThat(own.failure()).isInstanceOf(ClosedChannelException.class);
    }

    @Test
    void bytesThatCameBeforeTheStreamWasAskedForAreKept() throws Exception {
        try (OutputStream out = client.outputStream(LONG)) {
            out.write(bytes(5000, 3));
        }
        assertThat(server.accept(LONG).inputStream(LONG).readAllBytes()).isEqualTo(bytes(5000, 3));
    }
}
