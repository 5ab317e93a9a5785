package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_INVALID_HANDLE;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_MAP_FAILED;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_NOT_SUPPORTED;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_TOO_MANY_PEERS;
import static dev.verbena.cuda.binding.Libcuda.CUDA_SUCCESS;
import static dev.verbena.cuda.binding.Libcuda.CU_IPC_HANDLE_SIZE;
import static dev.verbena.cuda.binding.Libcuda.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;

import dev.verbena.cuda.CudaException;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.GpuRange;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/// Part of another process's allocation, opened in one context. It closes with that context at the latest.
///
/// The driver counts how often a context has opened a handle, so several of these can share one mapping.
final class IpcMapping implements GpuRange.Mapping {
    private final Context context;
    private final long address;
    private final Lifetime lifetime;

    private static final class Open {
        static final MethodHandle HANDLE = Libcuda.cuIpcOpenMemHandle_v2.handle();
    }

    private IpcMapping(Context context, long base, long address) {
        this.context = context;
        this.address = address;
        lifetime = new Lifetime("mapping", () -> context.cleanUp(Libcuda.cuIpcCloseMemHandle, base));
        lifetime.dependOn(context.lifetime, this::close);
    }

    /// Before CUDA 11.1 a context could open a handle only once.
    static @Nullable String obstacle() {
        return Libcuda.cuIpcOpenMemHandle_v2.exists() ? null : "IPC needs a driver with CUDA 11.1; install a newer one";
    }

    /// Returns the handle of an allocation, with the offset of a range in it.
    static byte[] handleOf(Context context, long base, long offset) {
        try (Scratch scratch = new Scratch()) {
            long handle = scratch.allocate(CU_IPC_HANDLE_SIZE);
            context.run(Libcuda.cuIpcGetMemHandle, handle, base);
            return new Encoder()
                    .bytes(RawMemory.getBytes(handle, CU_IPC_HANDLE_SIZE))
                    .int64(offset)
                    .toBytes();
        }
    }

    static IpcMapping open(Context context, byte[] encoded, long offset, long length) {
        String obstacle = obstacle();
        if (obstacle != null) {
            throw new CudaException(CUDA_ERROR_NOT_SUPPORTED, obstacle);
        }
        Decoder in = new Decoder(encoded);
        byte[] handle = in.bytes();
        long skipped = in.int64();
        if (handle.length != CU_IPC_HANDLE_SIZE || (skipped | offset | length | (skipped + offset)) < 0) {
            throw damaged();
        }
        long base = open(context, handle);
        Pointer.Allocation whole = Pointer.Allocation.around(context, base);
        if (whole == null || skipped + offset > whole.end() - base - length) {
            context.cleanUp(Libcuda.cuIpcCloseMemHandle, base);
            throw damaged();
        }
        return new IpcMapping(context, base, base + skipped + offset);
    }

    @Override
    public boolean suits(GpuRange local) {
        return local instanceof CudaRange range && range.extent.context.equals(context);
    }

    @Override
    public void copy(GpuRange local, long localOffset, long offset, long length, boolean toPeer) {
        long stream = context.stream();
        ((CudaRange) local).extent.copy(context, stream, localOffset, address + offset, length, !toPeer);
        FastCalls.awaitStream(context.handle, stream);
    }

    @Override
    public void close() {
        lifetime.close();
    }

    private static long open(Context context, byte[] handle) {
        MethodHandle open = Open.HANDLE;
        try (Scratch scratch = new Scratch()) {
            long base = scratch.int64(0);
            int result;
            FastCalls.enter(context.handle);
            try {
                result =
                        (int) open.invokeExact(base, MemorySegment.ofArray(handle), CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
            } catch (Throwable t) {
                throw Downcalls.rethrow(t);
            } finally {
                FastCalls.leave();
            }
            if (result != CUDA_SUCCESS) {
                throw Driver.failure(Libcuda.cuIpcOpenMemHandle_v2, result, remedyFor(result));
            }
            return RawMemory.getLong(base);
        }
    }

    private static String remedyFor(int result) {
        return switch (result) {
            case CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, CUDA_ERROR_TOO_MANY_PEERS, CUDA_ERROR_MAP_FAILED ->
                "the two GPUs cannot reach each other, as `nvidia-smi topo -p2p r` shows";
            default -> "IPC needs another process, whose GPU is in this one's CUDA_VISIBLE_DEVICES";
        };
    }

    private static CudaException damaged() {
        return new CudaException(CUDA_ERROR_INVALID_HANDLE, "the peer's IPC handle does not cover its share");
    }
}
