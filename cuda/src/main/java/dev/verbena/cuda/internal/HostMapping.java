package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CUDA_SUCCESS;
import static dev.verbena.cuda.binding.Libcuda.CU_MEMHOSTREGISTER_DEVICEMAP;
import static dev.verbena.cuda.binding.Libcuda.CU_MEMHOSTREGISTER_IOMEMORY;
import static dev.verbena.cuda.binding.Libcuda.CU_MEMHOSTREGISTER_PORTABLE;

import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Libc;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/// Pages of the host, or a page of a device's registers, that a stream can store to and wait on. Thread-safe.
///
/// CUDA registers a page only once, so those who share one, as queues share a doorbell, share its registration.
public final class HostMapping {
    private static final long PAGE = Libc.getpagesize.call();
    private static final int FLAGS = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;

    /// By the address of the first page. It guards the counts of users too.
    private static final Map<Long, HostMapping> OPEN = new HashMap<>();

    private final Context context;
    private final long start;
    private int users;

    private HostMapping(Context context, long start) {
        this.context = context;
        this.start = start;
    }

    /// Maps memory that has its pages to itself.
    public static HostMapping ofMemory(DefaultCudaStream stream, long address, long size) {
        return open(stream, address, context -> context.run(Libcuda.cuMemHostRegister_v2, address, size, FLAGS));
    }

    /// Maps the page of a register. An emulated device's is ordinary memory, which CUDA does not take as a
    /// device's.
    public static HostMapping ofRegister(DefaultCudaStream stream, long address) {
        long page = address & -PAGE;
        return open(stream, page, context -> {
            int result = context.attempt(Libcuda.cuMemHostRegister_v2, page, PAGE, FLAGS | CU_MEMHOSTREGISTER_IOMEMORY);
            if (result != CUDA_SUCCESS
                    && context.attempt(Libcuda.cuMemHostRegister_v2, page, PAGE, FLAGS) != CUDA_SUCCESS) {
                throw Driver.failure(
                        Libcuda.cuMemHostRegister_v2,
                        result,
                        "the GPU may not reach the adapter's doorbell, so run as root, or load the nvidia module with"
                                + " NVreg_RegistryDwords=\"PeerMappingOverride=1;\"");
            }
        });
    }

    /// Returns the address at which a stream reaches a place in the pages.
    public long addressFor(DefaultCudaStream stream, long address) {
        return stream.context.get(Libcuda.cuMemHostGetDevicePointer_v2, start, 0) + (address - start);
    }

    /// Call it once, when no stream uses the pages any more.
    public void close() {
        synchronized (OPEN) {
            if (--users > 0) {
                return;
            }
            OPEN.remove(start);
            context.cleanUp(Libcuda.cuMemHostUnregister, start);
        }
        context.release();
    }

    private static HostMapping open(DefaultCudaStream stream, long start, Consumer<Context> register) {
        synchronized (OPEN) {
            HostMapping mapping = OPEN.get(start);
            if (mapping == null) {
                try (Undo undo = new Undo()) {
                    Context primary = Context.primary(stream.context.device);
                    undo.add(primary::release);
                    register.accept(primary);
                    var _ = undo.keep();
                    mapping = new HostMapping(primary, start);
                }
                OPEN.put(start, mapping);
            }
            mapping.users++;
            return mapping;
        }
    }
}
