package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_ASSERT;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_CONTEXT_IS_DESTROYED;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_DEINITIALIZED;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_DEVICE_UNAVAILABLE;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_ECC_UNCORRECTABLE;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_ILLEGAL_ADDRESS;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_ILLEGAL_INSTRUCTION;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_INVALID_CONTEXT;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_INVALID_DEVICE;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_INVALID_HANDLE;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_INVALID_VALUE;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_LAUNCH_FAILED;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_LAUNCH_TIMEOUT;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_MISALIGNED_ADDRESS;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_NOT_PERMITTED;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_NOT_READY;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_NOT_SUPPORTED;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_NO_DEVICE;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_OUT_OF_MEMORY;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_STUB_LIBRARY;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
import static dev.verbena.cuda.binding.Libcuda.CUDA_ERROR_SYSTEM_NOT_READY;
import static dev.verbena.cuda.binding.Libcuda.CUDA_SUCCESS;

import dev.verbena.cuda.CudaException;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.SignalGuard;
import dev.verbena.ffi.UnavailableException;
import org.jspecify.annotations.Nullable;

/// Starts libcuda, calls it off the fast path, and explains its errors.
public final class Driver {
    /// CUDA 11.0, in the form that `cuDriverGetVersion` gives. It is the oldest supported, and has every function that
    /// is required.
    private static final int OLDEST = 11_000;

    private static boolean started;
    private static int refusal;
    private static @Nullable String unavailability;

    private Driver() {}

    public static synchronized @Nullable String unavailability() {
        if (!started) {
            try {
                initialize();
            } catch (UnavailableException | CudaException e) {
                refusal = e instanceof CudaException known ? known.code() : CUDA_ERROR_NO_DEVICE;
                unavailability = e.getMessage();
            }
            started = true;
        }
        return unavailability;
    }

    /// Returns whether there is no libcuda to call.
    public static boolean isAbsent() {
        return !Libcuda.cuInit.exists();
    }

    public static boolean isOutOfMemory(CudaException error) {
        return error.code() == CUDA_ERROR_OUT_OF_MEMORY;
    }

    /// Throws unless there is a GPU to use.
    static void require() {
        String reason = unavailability();
        if (reason != null) {
            throw new CudaException(refusal, reason);
        }
    }

    public static int deviceCount() {
        return (int) get(Libcuda.cuDeviceGetCount);
    }

    /// Returns the `CUdevice`.
    static int device(int ordinal) {
        require();
        return (int) get(Libcuda.cuDeviceGet, ordinal);
    }

    /// Returns false also if the driver is too old to know the attribute.
    static boolean has(int device, int attribute) {
        try (Scratch scratch = new Scratch()) {
            long value = scratch.int32(0);
            return Libcuda.cuDeviceGetAttribute.call(value, attribute, device) == CUDA_SUCCESS
                    && RawMemory.getInt(value) != 0;
        }
    }

    static void run(CFunction function, long... arguments) {
        check(function, (int) function.call(arguments));
    }

    /// Calls a function whose first parameter points to its result, and returns that. The rest are given.
    static long get(CFunction function, long... arguments) {
        try (Scratch scratch = new Scratch()) {
            long[] all = new long[1 + arguments.length];
            all[0] = scratch.int64(0);
            System.arraycopy(arguments, 0, all, 1, arguments.length);
            run(function, all);
            return RawMemory.getLong(all[0]);
        }
    }

    static void check(CFunction function, int result) {
        if (result != CUDA_SUCCESS) {
            throw failure(function, result, remedyFor(result));
        }
    }

    /// Takes the result of a query, and returns whether the work is done.
    static boolean isDone(CFunction query, int result) {
        if (result != CUDA_ERROR_NOT_READY) {
            check(query, result);
        }
        return result == CUDA_SUCCESS;
    }

    static CudaException failure(CFunction function, int result, String remedy) {
        try (Scratch scratch = new Scratch()) {
            long name = scratch.int64(0);
            String text = Libcuda.cuGetErrorName.call(result, name) == CUDA_SUCCESS
                    ? RawMemory.getString(RawMemory.getLong(name))
                    : "an unknown error";
            return new CudaException(
                    result, function.prototype().name() + " failed with " + text + " (" + result + "); " + remedy);
        }
    }

    private static void initialize() {
        int version = (int) get(Libcuda.cuDriverGetVersion);
        if (version < OLDEST) {
            throw new CudaException(
                    CUDA_ERROR_NO_DEVICE,
                    "NVIDIA's driver has CUDA " + version / 1000 + "." + version % 1000 / 10
                            + ", and Verbena needs 11.0; install a newer driver");
        }
        Libcuda.cuInit.require();
        check(Libcuda.cuInit, (int) SignalGuard.around(() -> Libcuda.cuInit.call(0)));
        check(Libcuda.cuDeviceGetCount, deviceCount() == 0 ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS);
        // Finding a function may wait for a lock, which must not happen to a virtual thread inside a context.
        Libcuda.cuGetErrorName.require();
        FastCalls.link();
    }

    private static String remedyFor(int result) {
        return switch (result) {
            case CUDA_ERROR_NO_DEVICE ->
                "this process sees no GPU, so check nvidia-smi, CUDA_VISIBLE_DEVICES and a container's devices";
            case CUDA_ERROR_INVALID_DEVICE ->
                "this process sees no such GPU; they count from 0 in CUDA_VISIBLE_DEVICES";
            case CUDA_ERROR_STUB_LIBRARY ->
                "this libcuda is the toolkit's stub, so take it off the library path and install the driver";
            case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ->
                "libcuda and the kernel's module are of different releases, so reboot or reinstall the driver";
            case CUDA_ERROR_SYSTEM_NOT_READY -> "start nvidia-fabricmanager";
            case CUDA_ERROR_DEVICE_UNAVAILABLE -> "another process has the GPU to itself; check its compute mode";
            case CUDA_ERROR_OUT_OF_MEMORY -> "ask for less, or free some memory; nvidia-smi shows who has it";
            case CUDA_ERROR_DEINITIALIZED -> "the process is exiting, so close GPUs earlier";
            case CUDA_ERROR_INVALID_VALUE,
                    CUDA_ERROR_INVALID_HANDLE,
                    CUDA_ERROR_INVALID_CONTEXT,
                    CUDA_ERROR_CONTEXT_IS_DESTROYED ->
                "check that no other library has freed the memory, the stream or their context";
            case CUDA_ERROR_ILLEGAL_ADDRESS,
                    CUDA_ERROR_MISALIGNED_ADDRESS,
                    CUDA_ERROR_ILLEGAL_INSTRUCTION,
                    CUDA_ERROR_ASSERT,
                    CUDA_ERROR_LAUNCH_TIMEOUT,
                    CUDA_ERROR_LAUNCH_FAILED ->
                "an earlier kernel has ruined the context, so restart the process and find it with compute-sanitizer";
            case CUDA_ERROR_ECC_UNCORRECTABLE -> "the GPU's memory is faulty, so have the GPU reset";
            case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED -> "a graph is being captured, so end that first";
            case CUDA_ERROR_NOT_SUPPORTED, CUDA_ERROR_NOT_PERMITTED ->
                "this GPU or driver does not allow it; `verbena info` shows what it has";
            default -> "check the GPU with nvidia-smi, and look for Xid errors in the kernel's log";
        };
    }
}
