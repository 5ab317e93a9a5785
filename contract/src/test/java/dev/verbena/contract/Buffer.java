package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.cuda.CudaMemory;
import java.lang.foreign.MemorySegment;

/// A region, on the host or on a GPU, whose bytes a test can set and look at.
///
/// @param onGpu null for the host's memory
record Buffer(Region region, CudaMemory onGpu) implements AutoCloseable {
    static Buffer of(Fabric fabric, CudaMemory memory) {
        return new Buffer(memory.register(fabric), memory);
    }

    void set(long offset, byte[] bytes) {
        if (onGpu == null) {
            region.segment().asSlice(offset).copyFrom(MemorySegment.ofArray(bytes));
        } else {
            onGpu.write(offset, MemorySegment.ofArray(bytes));
        }
    }

    byte[] get(long offset, int length) {
        if (onGpu == null) {
            return region.segment().asSlice(offset, length).toArray(JAVA_BYTE);
        }
        byte[] bytes = new byte[length];
        onGpu.read(offset, MemorySegment.ofArray(bytes));
        return bytes;
    }

    long checksum(long offset, int length) {
        return Pattern.checksum(MemorySegment.ofArray(get(offset, length)));
    }

    @Override
    public void close() {
        region.close();
        if (onGpu != null) {
            onGpu.close();
        }
    }
}
