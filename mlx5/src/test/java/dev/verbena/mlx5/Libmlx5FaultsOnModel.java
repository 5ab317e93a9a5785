package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.ModelControl;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.QueuePair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/// What libmlx5 does under ordinary verbs queues that would crash the JVM or lose data.
class Libmlx5FaultsOnModel extends OnModel {
    @Test
    void aSmallMessageLandsInARegionWithAnIovaOfItsOwn() {
        End end = new End(domain(false)).open(QueuePair.Type.RC).toItself();
        MemoryRegion moved = end.domain.register(Arena.ofAuto().allocate(4096, 4096), 0x1000, MemoryAccess.LOCAL_WRITE);
        end.pair.receives().receive(1).buffer(moved, 0, 64).post();

        end.pair
                .sends()
                .send(2)
                .inline(MemorySegment.ofArray(new long[] {42}), 0, 8)
                .unsignaled()
                .post();

        assertThat(end.success().token()).isOne();
        assertThat(moved.segment().get(JAVA_LONG, 0)).isEqualTo(42);
    }

    @Test
    void aFullExtendedQueueLosesNothingThatItAccepted() {
        End end = new End(domain(false))
                .open(QueuePair.Type.RC, builder -> builder.extended().open())
                .toItself();
        ModelControl.pause(true);
        int accepted = 0;
        while (end.pair
                .sends()
                .write(accepted, end.memory.remote(), accepted)
                .inline(MemorySegment.ofArray(new byte[] {1}), 0, 1)
                .post()) {
            accepted++;
        }

        ModelControl.step();

        assertThat(end.bytes(0, accepted)).containsOnly(1);
        assertThat(end.bytes(accepted, 1)).containsOnly(0);
    }
}
