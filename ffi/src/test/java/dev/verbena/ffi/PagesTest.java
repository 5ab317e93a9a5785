package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class PagesTest {
    @Test
    void aKeptViewThrowsOnceThePagesAreFreed() throws IOException {
        Pages pages = new Pages(10);
        MemorySegment view = pages.segment();
        assertThat(view.address() % 4096).isZero();
        assertThat(view.toArray(JAVA_BYTE)).hasSize(10).containsOnly(0);
        pages.free();
        assertThatThrownBy(() -> view.get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void retiredAddressesStayMappedAndAreNotReused() throws IOException {
        Pages retired = new Pages(1 << 20);
        long address = retired.segment().address();
        retired.retire();
        Pages next = new Pages(1 << 20);
        RawMemory.setLong(address, 42);
        assertThat(next.segment().address()).isNotEqualTo(address);
        assertThat(next.segment().get(JAVA_LONG, 0)).isZero();
        next.free();
    }

    @Test
    void onlyMemoryThatCannotBeClosedIsSafe() {
        Pages.requireUnclosable(Arena.ofAuto().allocate(8), "other");
        Pages.requireUnclosable(Arena.global().allocate(8), "other");
        try (Arena arena = Arena.ofShared()) {
            for (MemorySegment unsafe :
                    List.of(arena.allocate(8), MemorySegment.ofBuffer(ByteBuffer.allocateDirect(8)))) {
                assertThatThrownBy(() -> Pages.requireUnclosable(unsafe, "other"))
                        .hasMessageEndingWith("use other");
            }
        }
        assertThatThrownBy(() -> Pages.requireUnclosable(MemorySegment.ofArray(new byte[8]), "other"))
                .hasMessageContaining("outside the Java heap");
    }
}
