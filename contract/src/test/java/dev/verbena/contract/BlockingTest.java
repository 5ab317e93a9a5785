package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Connection;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/// The blocking API, against a peer that has handlers.
class BlockingTest extends Contract {
    private static final Duration PATIENCE = Duration.ofSeconds(30L * SLOWNESS);

    @Test
    void messagesAndRemoteMemoryWorkAloneAndFromManyThreads() throws InterruptedException {
        try (Connection peer = fabric.connect(peer().address())) {
            for (int i = 0; i < 100 / SLOWNESS; i++) {
                peer.send(Peer.command(Peer.ECHO, i), PATIENCE);
                assertThat(peer.receive(PATIENCE)).isEqualTo(Peer.command(Peer.ECHO, i));
            }
            int size = 8 << 10;
            peer.send(Peer.command(Peer.SHARE, size, 0, size, 1), PATIENCE);
            RemoteRegion remote = peer.remote(peer.receive(PATIENCE));
            Region local = fabric.allocate(size);
            IntStream.range(0, 8)
                    .parallel()
                    .forEach(part -> peer.readAsync(local, part * 1024L, remote, part * 1024L, 1024, PATIENCE)
                            .join());
            assertThat(local.segment().toArray(JAVA_BYTE)).isEqualTo(Pattern.of(1, size));
            Pattern.fill(local.segment(), 2);
            peer.write(local, 0, remote, 0, size, PATIENCE);
            peer.send(Peer.command(Peer.CHECKSUM, 0, size), PATIENCE);
            assertThat(peer.receive(PATIENCE)).isEqualTo(Peer.command(Peer.ECHO, Pattern.checksum(local.segment())));

            peer.send(Peer.command(Peer.ABORT), PATIENCE);
            assertThatThrownBy(() -> peer.receive(PATIENCE)).hasMessageContaining("aborted");
        }
    }
}
