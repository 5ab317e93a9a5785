package dev.verbena.ofi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/// The transports, with a peer that stops polling.
class IdlePeerTest {
    /// `ofi_rxm` connects at its first send, which needs both sides to poll.
    @Test
    void theFirstMessageLeavesWithoutTheReceiversHelp() {
        try (Pair pair = new Pair("ofi:tcp;ofi_rxm")) {
            assertThat(pair.client.send(MemorySegment.ofArray(new byte[8]))).isTrue();
            pair.near.poll();
            Pair.until(() -> pair.messages == 1, pair.far);
        }
    }

    @Test
    void aReadThatTimedOutLeavesItsBufferAloneWhenThePeerResumes() {
        try (Pair pair = new Pair("ofi:tcp")) {
            Region source = pair.far.fabric().allocate(4096);
            source.segment().fill((byte) 1);
            Region target = pair.near.fabric().allocate(4096);
            RemoteRegion remote = pair.client.remote(source.share(Access.READ).key());
            assertThat(pair.client.read(target, 0, remote, 0, 1, 0)).isTrue();
            Pair.until(() -> target.segment().get(JAVA_BYTE, 0) == 1, pair.near, pair.far);

            assertThat(pair.client.read(target, 0, remote, 0, 4096, 1)).isTrue();
            Pair.until(() -> pair.operationFailure != null, pair.near);
            assertThat(pair.operationFailure.kind()).isEqualTo(TransportException.Kind.TIMED_OUT);
            target.segment().fill((byte) 2);
            Pair.until(() -> !pair.server.isConnected(), pair.far, pair.near);
            assertThat(target.segment().toArray(JAVA_BYTE)).containsOnly(2);
        }
    }
}
