package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_NOT_SUPPORTED;
import static dev.verbena.cuda.binding.Libcuda.CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES;
import static dev.verbena.cuda.binding.Libcuda.CU_STREAM_MEM_OP_WAIT_VALUE_32;
import static dev.verbena.cuda.binding.Libcuda.CU_STREAM_MEM_OP_WRITE_VALUE_32;
import static dev.verbena.cuda.binding.Libcuda.CU_STREAM_MEM_OP_WRITE_VALUE_64;
import static dev.verbena.cuda.binding.Libcuda.CU_STREAM_WAIT_VALUE_AND;
import static dev.verbena.cuda.binding.Libcuda.CU_STREAM_WAIT_VALUE_FLUSH;
import static dev.verbena.cuda.binding.Libcuda.CU_STREAM_WAIT_VALUE_NOR;

import dev.verbena.cuda.CudaDeviceInfo;
import dev.verbena.cuda.CudaException;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.cuda.binding.Libcuda.CUstreamMemOpWaitValueParams_st;
import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.NativeBlocks;
import java.lang.invoke.MethodHandle;

/// Stores and waits that are queued on a stream with one call. Belongs to one thread at a time, and the caller
/// keeps the stream alive.
public final class StreamBatch {
    /// The driver takes fewer than 256.
    private static final int CAPACITY = 255;

    private final Context context;
    private final long stream;
    private final int flush;
    private final NativeBlocks blocks = new NativeBlocks();
    private final long operations;
    private int count;

    private static final class Submit {
        static final MethodHandle HANDLE = Libcuda.cuStreamBatchMemOp_v2.handle();
    }

    public StreamBatch(DefaultCudaStream on) {
        context = on.context;
        stream = on.handle();
        String obstacle =
                DefaultCudaDeviceInfo.obstacle(context.device, CudaDeviceInfo.Feature.STREAM_MEMORY_OPERATIONS);
        if (obstacle != null) {
            throw new CudaException(CUDA_ERROR_NOT_SUPPORTED, "this GPU's streams cannot ring or wait: " + obstacle);
        }
        flush = Driver.has(context.device, CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES)
                ? CU_STREAM_WAIT_VALUE_FLUSH
                : 0;
        operations = blocks.allocate((long) CAPACITY * CUstreamMemOpWaitValueParams_st.ROOM, 16)
                .address();
    }

    /// Adds a store, which follows all of the stream's earlier ones.
    public void store32(long address, int value) {
        add(CU_STREAM_MEM_OP_WRITE_VALUE_32, address, Integer.toUnsignedLong(value), 0);
    }

    public void store64(long address, long value) {
        add(CU_STREAM_MEM_OP_WRITE_VALUE_64, address, value, 0);
    }

    /// Adds a wait for one bit of a word. Later work then sees what an adapter wrote before the word, on a GPU that
    /// keeps such writes in order or can flush them.
    public void awaitBit(long address, int bit, boolean set) {
        add(
                CU_STREAM_MEM_OP_WAIT_VALUE_32,
                address,
                Integer.toUnsignedLong(set ? bit : ~bit),
                (set ? CU_STREAM_WAIT_VALUE_AND : CU_STREAM_WAIT_VALUE_NOR) | flush);
    }

    /// Queues what was added. It may block while the stream has thousands of entries waiting.
    public void submit() {
        int size = count;
        count = 0;
        if (size == 0) {
            return;
        }
        MethodHandle submit = Submit.HANDLE;
        FastCalls.enter(context.handle);
        try {
            Driver.check(Libcuda.cuStreamBatchMemOp_v2, (int) submit.invokeExact(stream, size, operations, 0));
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        } finally {
            FastCalls.leave();
        }
    }

    /// Waits until the stream has passed all that was queued, or its context has failed, and frees the batch.
    public void close() {
        context.cleanUp(Libcuda.cuStreamSynchronize, stream);
        blocks.free();
    }

    private void add(int operation, long address, long value, int flags) {
        if (count == CAPACITY) {
            submit();
        }
        long entry = operations + (long) count++ * CUstreamMemOpWaitValueParams_st.ROOM;
        CUstreamMemOpWaitValueParams_st.operation.set(entry, operation);
        CUstreamMemOpWaitValueParams_st.address.set(entry, address);
        CUstreamMemOpWaitValueParams_st.value64.set(entry, value);
        CUstreamMemOpWaitValueParams_st.flags.set(entry, flags);
    }
}
