package dev.verbena.core.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.ffi.RawMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/// The first records of a ring, with both of its ends. A whole ring for each trial would take too long to make.
final class RingStart {
    private final MemorySegment memory = Arena.ofAuto().allocate(RingLayout.RING + 256, 64);

    final RingWriter writer = new RingWriter(memory.address(), RingLayout.CAPACITY, RingLayout.PACKED, () -> {});
    final RingReader reader = new RingReader(memory.address(), RingLayout.CAPACITY, RingLayout.PACKED);
    final SleepFlag flag = SleepFlag.of(memory.address());

    RingStart() {
        writer.lend(16, false);
    }

    void send(long value) {
        RawMemory.setLong(writer.messages.position() + RingLayout.HEADER, value);
        writer.messages.commit(Long.BYTES);
    }

    long wordAt(int offset) {
        return memory.get(JAVA_LONG, RingLayout.RING + offset);
    }
}
