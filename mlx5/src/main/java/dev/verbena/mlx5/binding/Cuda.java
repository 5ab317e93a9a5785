package dev.verbena.mlx5.binding;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import java.util.List;
import java.util.Map;

/// The CUDA driver's functions, with the types behind its typedefs.
public final class Cuda {
    private static final NativeLibrary CUDA =
            new NativeLibrary("cuda", List.of("libcuda.so.1", "libcuda.so"), "install NVIDIA's GPU driver", Map.of());

    public static final int CUDA_SUCCESS = 0;
    public static final int CUDA_ERROR_OUT_OF_MEMORY = 2;
    public static final int CU_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6;
    public static final int CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED = 124;
    public static final int CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD = 1;

    public static final CFunction cuInit = CUDA.function("enum cudaError_enum cuInit(unsigned int)");
    public static final CFunction cuGetErrorName =
            CUDA.function("enum cudaError_enum cuGetErrorName(enum cudaError_enum, const char **)");
    public static final CFunction cuDeviceGet = CUDA.function("enum cudaError_enum cuDeviceGet(int *, int)");
    public static final CFunction cuDeviceGetAttribute =
            CUDA.function("enum cudaError_enum cuDeviceGetAttribute(int *, enum CUdevice_attribute_enum, int)");
    public static final CFunction cuDevicePrimaryCtxRetain =
            CUDA.function("enum cudaError_enum cuDevicePrimaryCtxRetain(struct CUctx_st **, int)");
    public static final CFunction cuDevicePrimaryCtxRelease_v2 =
            CUDA.function("enum cudaError_enum cuDevicePrimaryCtxRelease_v2(int)");
    public static final CFunction cuCtxPushCurrent_v2 =
            CUDA.function("enum cudaError_enum cuCtxPushCurrent_v2(struct CUctx_st *)");
    public static final CFunction cuCtxPopCurrent_v2 =
            CUDA.function("enum cudaError_enum cuCtxPopCurrent_v2(struct CUctx_st **)");
    public static final CFunction cuCtxSynchronize = CUDA.function("enum cudaError_enum cuCtxSynchronize(void)");
    public static final CFunction cuMemAlloc_v2 =
            CUDA.function("enum cudaError_enum cuMemAlloc_v2(unsigned long long *, size_t)");
    public static final CFunction cuMemFree_v2 = CUDA.function("enum cudaError_enum cuMemFree_v2(unsigned long long)");
    public static final CFunction cuMemsetD8_v2 =
            CUDA.function("enum cudaError_enum cuMemsetD8_v2(unsigned long long, unsigned char, size_t)");
    public static final CFunction cuMemcpyHtoD_v2 =
            CUDA.function("enum cudaError_enum cuMemcpyHtoD_v2(unsigned long long, const void *, size_t)");
    public static final CFunction cuMemcpyDtoH_v2 =
            CUDA.function("enum cudaError_enum cuMemcpyDtoH_v2(void *, unsigned long long, size_t)");
    public static final CFunction cuPointerSetAttribute = CUDA.function(
            "enum cudaError_enum cuPointerSetAttribute(const void *, enum CUpointer_attribute_enum, unsigned long long)");
    public static final CFunction cuMemGetHandleForAddressRange = CUDA.function(
            "enum cudaError_enum cuMemGetHandleForAddressRange(void *, unsigned long long, size_t, enum CUmemRangeHandleType_enum, unsigned long long)");

    private Cuda() {}
}
