package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class NativeBlocksTest {
    private final NativeBlocks blocks = new NativeBlocks();
    private final long before = NativeBlocks.liveBlocks();

    @Test
    void blocksAreAlignedZeroedAndFreedOnce() {
        MemorySegment block = blocks.allocate(100, 128);
        assertThat(block.address() % 128).isZero();
        assertThat(block.toArray(JAVA_BYTE)).isEqualTo(new byte[100]);

        blocks.free();
        blocks.free();

        assertThat(NativeBlocks.liveBlocks()).isEqualTo(before);
        assertThatIllegalStateException().isThrownBy(() -> blocks.allocate(1));
    }

    @Test
    void theBlocksOfDroppedHoldersDoNotPileUp() {
        for (int i = 0; i < 1000; i++) {
            var _ = blocks.allocateFor(new Object(), 8, 8);
        }
        for (int i = 0; i < 100 && NativeBlocks.liveBlocks() - before > 100; i++) {
            System.gc();
            LockSupport.parkNanos(10_000_000);
            var _ = blocks.allocate(8);
        }
        assertThat(NativeBlocks.liveBlocks() - before).isBetween(1L, 100L);
        blocks.free();
    }
}
