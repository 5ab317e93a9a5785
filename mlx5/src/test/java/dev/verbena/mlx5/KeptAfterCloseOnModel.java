package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.verbena.ffi.NativeBlocks;
import dev.verbena.verbs.DeviceAttributes;
import dev.verbena.verbs.PreparedRequest;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.SendBatch;
import dev.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/// Closing frees native memory at once, so what a user kept must not reach it.
@ParameterizedClass(name = "direct: {0}")
@ValueSource(booleans = {false, true})
class KeptAfterCloseOnModel extends OnModel {
    @Parameter
    boolean direct;

    @Test
    void aClosedDeviceHoldsNothingAndItsObjectsThrowOrStillAnswer() {
        long before = NativeBlocks.liveBlocks();
        End end = new End(domain(direct)).open(QueuePair.Type.RC).toItself();
        MemorySegment data = MemorySegment.ofArray(new byte[200]);
        PreparedRequest send = end.pair.sends().send(0).inline(data, 0, 200).prepare();
        PreparedRequest receive = end.domain
                .openSharedReceiveQueue(8, 1)
                .receives()
                .receive(0)
                .buffer(end.memory, 0, 8)
                .prepare();
        SendBatch begun = end.pair.sends().send(1).inline(data, 0, 8).send(2);
        DeviceAttributes attributes = end.domain.device().attributes();

        end.domain.device().close();

        assertThat(NativeBlocks.liveBlocks()).isEqualTo(before);
        assertThatIllegalStateException().isThrownBy(() -> send.post(1));
        assertThatIllegalStateException().isThrownBy(() -> receive.post(1));
        assertThatIllegalStateException().isThrownBy(() -> begun.inline(data, 0, 8));
        assertThatIllegalStateException().isThrownBy(begun::prepare);
        assertThatIllegalStateException().isThrownBy(begun::post);
        assertThat(attributes.vendorId()).isEqualTo(0x02C9);
        assertThat(attributes.firmwareVersion()).isNotEmpty();
    }

    @Test
    void aCompletionOutlastsAQueueThatItsHandlerClosed() {
        ProtectionDomain domain = domain(direct);
        End end = new End(domain).open(QueuePair.Type.RC).toItself();
        assertThat(end.write(7).post()).isTrue();
        List<WorkCompletion> kept = new ArrayList<>();
        end.queue.await(End.LONG, completion -> {
            end.queue.close();
            kept.add(completion);
        });

        // Every spare buffer is taken and written, so the closed queue's is too.
        List<End> others = new ArrayList<>();
        for (int i = 0; i < 16; i++) {
            others.add(new End(domain).open(QueuePair.Type.RC).toItself());
        }
        for (End other : others) {
            assertThat(other.write(8).post()).isTrue();
            assertThat(other.success().token()).isEqualTo(8);
        }

        assertThat(kept.getFirst().token()).isEqualTo(7);
        assertThat(kept.getFirst().kind()).isEqualTo(WorkCompletion.Kind.WRITE);
    }
}
