package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.VerbsDevice;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.UnaryOperator;

/// A raw packet queue pair that is ready to send, with a receive posted in each slot.
final class Tap {
    record Frame(String bytes, int tag) {
        Frame(byte[] bytes, int tag) {
            this(HexFormat.of().formatHex(bytes), tag);
        }
    }

    private static final int SLOTS = 16;
    private static final int SLOT = 256;

    final Mlx5Device mlx5;
    final End end;
    final QueuePair pair;
    private final CompletionQueue arrivals;

    Tap(VerbsDevice device, UnaryOperator<QueuePair.Builder> options) {
        mlx5 = Mlx5Device.of(device);
        end = new End(device.openProtectionDomain());
        arrivals = mlx5.openWith(device.completionQueue(SLOTS), CompletionFeature.FLOW_TAGS);
        pair = mlx5.openWith(options.apply(end.domain
                .queuePair(QueuePair.Type.RAW_PACKET, end.queue)
                .receiveCompletions(arrivals)
                .sendQueue(8, 2)
                .inlineSize(128)));
        end.pair = pair;
        pair.modify(QueuePairAttributes.to(State.INIT).port(1));
        pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE));
        pair.modify(QueuePairAttributes.to(State.READY_TO_SEND));
        for (int slot = 1; slot <= SLOTS; slot++) {
            end.receive(slot, (long) slot * SLOT, SLOT);
        }
    }

    Tap(VerbsDevice device) {
        this(device, options -> options);
    }

    /// The model has delivered a frame by the time that its send completes.
    void send(byte[]... frames) {
        for (byte[] frame : frames) {
            end.memory.segment().copyFrom(MemorySegment.ofArray(frame));
            assertThat(pair.sends().send(0).buffer(end.memory, 0, frame.length).post())
                    .isTrue();
            end.success();
        }
    }

    List<Frame> received() {
        List<Frame> frames = new ArrayList<>();
        arrivals.poll(done -> {
            done.requireSuccess();
            frames.add(new Frame(end.bytes(done.token() * SLOT, done.length()), done.flowTag()));
        });
        return frames;
    }
}
