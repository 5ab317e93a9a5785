package dev.verbena.mlx5;

import static dev.verbena.lab.EthernetFrames.tcp;
import static dev.verbena.lab.EthernetFrames.udp;
import static dev.verbena.mlx5.FlowAction.toQueue;
import static dev.verbena.mlx5.FlowMatch.any;
import static dev.verbena.mlx5.FlowMatchTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.lab.ModelControl;
import dev.verbena.mlx5.Tap.Frame;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.PreparedRequest;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.SendBatch;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RawPacketsOnModel extends OnModel {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void framesAreSentFromBuffersOrInline(boolean extended) {
        Tap sender = new Tap(open("mlx5_1", false), options -> extended ? options.extended() : options);
        Tap receiver = new Tap(open("mlx5_0", false));
        receiver.mlx5.openFlowMatcher(FlowDomain.Type.RECEIVE, 0, any()).addRule(any(), toQueue(receiver.pair));
        MemoryRegion memory = sender.end.memory;
        memory.segment().copyFrom(MemorySegment.ofArray(udp(1, 90)));
        assertThat(sender.pair
                        .sends()
                        .send(1)
                        .buffer(memory, 0, 18)
                        .buffer(memory, 18, 72)
                        .send(2)
                        .inline(MemorySegment.ofArray(tcp(2, 70)), 0, 70)
                        .post())
                .isTrue();
        assertThat(List.of(sender.end.success().token(), sender.end.success().token()))
                .containsExactly(1L, 2L);
        assertThat(receiver.received()).containsExactly(new Frame(udp(1, 90), 0), new Frame(tcp(2, 70), 0));
        assertThat(sender.pair.query().state()).isEqualTo(State.READY_TO_SEND);
    }

    @Test
    void headersThatTheProcessorCouldNotReadAreRefused() {
        Tap tap = new Tap(open("mlx5_0", false));
        SendBatch sends = tap.pair.sends();
        MemoryRegion moved = tap.end.domain.register(Arena.ofAuto().allocate(4096, 4096), 0x1000);
        refuses(() -> sends.send(1).buffer(moved, 0, 60), "no iova of its own");
        refuses(() -> sends.send(1).buffer(tap.end.memory, 0, 17), "18 bytes or more");
        assertThat(sends.size()).isZero();

        MemoryRegion freed = tap.end.domain.allocate(4096);
        PreparedRequest prepared = sends.send(0).buffer(freed, 0, 60).prepare();
        sends.send(1).buffer(tap.end.memory, 0, 60).send(2).buffer(freed, 0, 60);
        freed.close();
        assertThatIllegalStateException().isThrownBy(() -> prepared.post(0)).withMessage("the memory region is closed");
        assertThatIllegalStateException().isThrownBy(sends::post).withMessage("the memory region is closed");
        assertThat(sends.size()).isZero();
    }

    @Test
    void whatOnlyRdmaHasIsRefused() {
        Tap tap = new Tap(open("mlx5_0", false));
        assertThatThrownBy(() -> tap.end.write(1)).hasMessageContaining("a write is not possible");
        refuses(() -> tap.pair.sends().send(1).immediate(1), "no raw frame does");
        QueuePair fresh = tap.end
                .domain
                .queuePair(QueuePair.Type.RAW_PACKET, tap.end.queue)
                .open();
        refuses(() -> fresh.modify(QueuePairAttributes.to(State.INIT).port(1).partitionIndex(0)), "not allowed");
        refuses(() -> fresh.modify(QueuePairAttributes.to(State.INIT)), "missing");
    }

    @Test
    void devxQueuesRefuseTheTypeAndLeaveNothingBehind() {
        End end = new End(domain(true));
        end.open(QueuePair.Type.UD).pair.close();
        int before = ModelControl.objects();
        assertThatThrownBy(() -> end.open(QueuePair.Type.RAW_PACKET))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContaining("Verbs.open");
        assertThat(ModelControl.objects()).isEqualTo(before);
    }
}
