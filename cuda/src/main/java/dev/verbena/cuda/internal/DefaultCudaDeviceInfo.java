package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS;
import static dev.verbena.cuda.binding.Libcuda.CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR;
import static dev.verbena.cuda.binding.Libcuda.CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED;
import static dev.verbena.cuda.binding.Libcuda.CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED;

import dev.verbena.cuda.CudaDeviceInfo;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A GPU's description.
public record DefaultCudaDeviceInfo(
        int ordinal, String name, String pciAddress, long totalMemory, Map<Feature, String> lacking)
        implements CudaDeviceInfo {
    private static final int TEXT_SIZE = 256;

    public static DefaultCudaDeviceInfo of(int ordinal) {
        int device = Driver.device(ordinal);
        Map<Feature, String> lacking = new EnumMap<>(Feature.class);
        for (Feature feature : Feature.values()) {
            lacking.compute(feature, (_, _) -> obstacle(device, feature));
        }
        return new DefaultCudaDeviceInfo(
                ordinal,
                text(Libcuda.cuDeviceGetName, device),
                pciAddressOf(device),
                Driver.get(Libcuda.cuDeviceTotalMem_v2, device),
                Map.copyOf(lacking));
    }

    static String pciAddressOf(int device) {
        String address = text(Libcuda.cuDeviceGetPCIBusId, device).toLowerCase(Locale.ROOT);
        // Some drivers give the domain eight digits.
        return address.replaceFirst("^0+(?=\\p{XDigit}{4,}:)", "");
    }

    static boolean hasDmabuf(int device) {
        return Libcuda.cuMemGetHandleForAddressRange.exists()
                && Driver.has(device, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED);
    }

    static @Nullable String obstacle(int device, Feature feature) {
        return switch (feature) {
            case IPC -> IpcMapping.obstacle();
            case DMABUF ->
                hasDmabuf(device) ? null : "it needs a data-centre GPU, CUDA 11.7 and NVIDIA's open kernel modules";
            case PEER_MEMORY -> {
                if (!Driver.has(device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED)) {
                    yield "the GPU or its driver has no GPUDirect RDMA";
                }
                yield Stream.of("nvidia_peermem", "nv_peer_mem", "efa_nv_peermem")
                                .anyMatch(module -> Files.exists(Path.of("/sys/module", module)))
                        ? null
                        : "the kernel module is not loaded; run `modprobe nvidia-peermem`";
            }
            case STREAM_MEMORY_OPERATIONS ->
                Libcuda.cuStreamBatchMemOp_v2.exists()
                                && Driver.has(device, CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS)
                                && Driver.has(device, CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR)
                        ? null
                        : "it needs CUDA 11.7, and a GPU with 64-bit stream memory operations and the NOR wait";
        };
    }

    @Override
    public @Nullable String whyNot(Feature feature) {
        return lacking.get(feature);
    }

    @Override
    public String toString() {
        return "GPU " + ordinal + " (" + name + ")";
    }

    private static String text(CFunction function, int device) {
        try (Scratch scratch = new Scratch()) {
            long text = scratch.allocate(TEXT_SIZE + 1);
            Driver.run(function, text, TEXT_SIZE, device);
            return RawMemory.getString(text);
        }
    }
}
