package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_OUT_OF_MEMORY;
import static dev.verbena.cuda.binding.Libcuda.CUDA_SUCCESS;

import dev.verbena.cuda.CudaException;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.Pages;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// The pinned buffer through which a context copies segments that it cannot pin. Thread-safe.
final class Bounce {
    /// Small enough to stay in the processor's cache.
    private static final int SIZE = 1 << 20;

    private final Context context;
    private @Nullable Pages pages;
    private boolean pinned;

    Bounce(Context context) {
        this.context = context;
    }

    synchronized void write(Extent target, long offset, MemorySegment source) {
        MemorySegment buffer = buffer();
        for (long done = 0; done < source.byteSize(); done += SIZE) {
            long length = Math.min(SIZE, source.byteSize() - done);
            MemorySegment.copy(source, done, buffer, 0, length);
            target.copyAndWait(offset + done, buffer.address(), length, true);
        }
    }

    synchronized void read(Extent source, long offset, MemorySegment target) {
        MemorySegment buffer = buffer();
        for (long done = 0; done < target.byteSize(); done += SIZE) {
            long length = Math.min(SIZE, target.byteSize() - done);
            source.copyAndWait(offset + done, buffer.address(), length, false);
            MemorySegment.copy(buffer, 0, target, done, length);
        }
    }

    synchronized void close() {
        if (pages != null) {
            if (pinned) {
                context.cleanUp(Libcuda.cuMemHostUnregister, pages.segment().address());
            }
            pages.free();
        }
    }

    private MemorySegment buffer() {
        if (pages == null) {
            try {
                pages = new Pages(SIZE);
            } catch (IOException e) {
                throw new CudaException(
                        CUDA_ERROR_OUT_OF_MEMORY,
                        "the host has no room for a copy's buffer (" + e.getMessage() + "); free some memory");
            }
            pinned = context.attempt(
                            Libcuda.cuMemHostRegister_v2, pages.segment().address(), SIZE, 0)
                    == CUDA_SUCCESS;
        }
        return pages.segment();
    }
}
