package dev.verbena.lab;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.stream.LongStream;

/// What ONNX Runtime, DJL or cuDF would do with the driver: it has memory and streams that are not Verbena's, in a
/// context that is current on the test's thread.
public final class OtherCudaLibrary implements AutoCloseable {
    /// The size of one mapping of the virtual memory API.
    public static final long MAPPING = 2 << 20;

    private static final int NON_BLOCKING = 1;
    private static final int PORTABLE_AND_MAPPED = 3;

    public final long context;
    private final Undo undo = new Undo();
    private final MemorySegment gate;
    private final long gateOnGpu;
    private int holds;

    /// Takes whether to use GPU 0's primary context, as CUDA's runtime does, or one of its own.
    public OtherCudaLibrary(boolean primary) {
        run("cuInit", 0);
        if (primary) {
            context = get("cuDevicePrimaryCtxRetain", 0);
            undo.add(() -> run("cuDevicePrimaryCtxRelease_v2", 0));
            run("cuCtxPushCurrent_v2", context);
            undo.add(() -> get("cuCtxPopCurrent_v2"));
        } else {
            context = get("cuCtxCreate_v2", 0, 0);
            undo.add(() -> run("cuCtxDestroy_v2", context));
        }
        gate = Arena.ofAuto().allocate(64 << 10, 64 << 10);
        run("cuMemHostRegister_v2", gate.address(), gate.byteSize(), PORTABLE_AND_MAPPED);
        undo.add(() -> run("cuMemHostUnregister", pinnedAddress()));
        gateOnGpu = get("cuMemHostGetDevicePointer_v2", gate.address(), 0);
    }

    public static long currentContext() {
        return get("cuCtxGetCurrent");
    }

    public long allocate(long size) {
        return freedLater(get("cuMemAlloc_v2", size));
    }

    public long allocateManaged(long size) {
        return freedLater(get("cuMemAllocManaged", size, 1));
    }

    /// Returns addresses with some mappings in a row, and none after them, as a growing pool has.
    public long map(int count) {
        long size = (count + 1) * MAPPING;
        long start = get("cuMemAddressReserve", size, 0, 0, 0);
        undo.add(() -> run("cuMemAddressFree", start, size));
        try (Scratch scratch = new Scratch()) {
            // A CUmemAllocationProp for pinned memory on GPU 0, and a CUmemAccessDesc that lets it read and write.
            long properties = scratch.allocate(64);
            RawMemory.setInt(properties, 1);
            RawMemory.setInt(properties + 8, 1);
            long access = scratch.allocate(12);
            RawMemory.setInt(access, 1);
            RawMemory.setInt(access + 8, 3);
            for (int i = 0; i < count; i++) {
                long address = start + i * MAPPING;
                long handle = get("cuMemCreate", MAPPING, properties, 0);
                run("cuMemMap", address, MAPPING, 0, handle, 0);
                run("cuMemRelease", handle);
                undo.add(() -> run("cuMemUnmap", address, MAPPING));
            }
            run("cuMemSetAccess", start, count * MAPPING, access, 1);
        }
        return start;
    }

    public long pinnedAddress() {
        return gate.address();
    }

    public long newStream() {
        long stream = get("cuStreamCreate", NON_BLOCKING);
        undo.add(() -> run("cuStreamDestroy_v2", stream));
        return stream;
    }

    /// Stops a stream of this context until [#letGo], as a long kernel would.
    public void hold(long stream) {
        run("cuStreamWaitValue32_v2", stream, gateOnGpu, ++holds, 0);
    }

    /// Safe from any thread.
    public void letGo() {
        JAVA_INT.varHandle().setVolatile(gate, 0L, holds);
    }

    /// Ends only the first [#hold].
    public void letGoOfFirst() {
        JAVA_INT.varHandle().setVolatile(gate, 0L, 1);
    }

    /// Reads a GPU's bytes by itself.
    public byte[] read(long address, int length) {
        try (Scratch scratch = new Scratch()) {
            long copy = scratch.allocate(length);
            run("cuMemcpyAsync", copy, address, length, 0);
            run("cuStreamSynchronize", 0);
            return RawMemory.getBytes(copy, length);
        }
    }

    @Override
    public void close() {
        letGo();
        undo.close();
    }

    private long freedLater(long address) {
        undo.add(() -> run("cuMemFree_v2", address));
        return address;
    }

    private static long get(String function, long... arguments) {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.int64(0);
            run(
                    function,
                    LongStream.concat(LongStream.of(result), LongStream.of(arguments))
                            .toArray());
            return RawMemory.getLong(result);
        }
    }

    private static void run(String function, long... arguments) {
        String parameters = String.join(", ", Collections.nCopies(arguments.length, "long"));
        long result =
                Gpus.CUDA.function("int " + function + "(" + parameters + ")").call(arguments);
        if (result != 0) {
            throw new AssertionError(function + " failed with " + result);
        }
    }
}
