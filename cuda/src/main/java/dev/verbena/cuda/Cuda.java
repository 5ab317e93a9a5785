package dev.verbena.cuda;

import dev.verbena.cuda.internal.DefaultCudaDevice;
import dev.verbena.cuda.internal.DefaultCudaDeviceInfo;
import dev.verbena.cuda.internal.Driver;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// This host's NVIDIA GPUs. libcuda is loaded at the first call, and no toolkit is needed. Thread-safe.
///
/// No call of this package leaves a thread's CUDA context changed.
@SuppressWarnings("exports")
public final class Cuda {
    private Cuda() {}

    /// Returns why no GPU can be used, in one sentence with the remedy, or null if one can.
    public static @Nullable String unavailability() {
        return Driver.unavailability();
    }

    /// Describes the GPUs, and opens none. The list is empty if there is an [#unavailability].
    public static List<CudaDeviceInfo> devices() {
        return IntStream.range(0, unavailability() == null ? Driver.deviceCount() : 0)
                .<CudaDeviceInfo>mapToObj(DefaultCudaDeviceInfo::of)
                .toList();
    }

    /// Opens a GPU. They count from 0, among those that `CUDA_VISIBLE_DEVICES` shows.
    ///
    /// @throws CudaException if there is no such GPU, or no fit driver
    public static CudaDevice open(int ordinal) {
        return new DefaultCudaDevice(ordinal);
    }
}
