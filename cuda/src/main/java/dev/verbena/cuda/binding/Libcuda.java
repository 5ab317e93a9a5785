package dev.verbena.cuda.binding;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CStruct;
import dev.verbena.ffi.NativeLibrary;
import java.util.List;
import java.util.Map;

/// The CUDA driver's functions, with the types behind its typedefs.
public final class Libcuda {
    private static final NativeLibrary CUDA =
            new NativeLibrary("cuda", List.of("libcuda.so.1", "libcuda.so"), "install NVIDIA's GPU driver", Map.of());

    public static final int CUDA_SUCCESS = 0;
    public static final int CUDA_ERROR_INVALID_VALUE = 1;
    public static final int CUDA_ERROR_OUT_OF_MEMORY = 2;
    public static final int CUDA_ERROR_DEINITIALIZED = 4;
    public static final int CUDA_ERROR_STUB_LIBRARY = 34;
    public static final int CUDA_ERROR_DEVICE_UNAVAILABLE = 46;
    public static final int CUDA_ERROR_NO_DEVICE = 100;
    public static final int CUDA_ERROR_INVALID_DEVICE = 101;
    public static final int CUDA_ERROR_INVALID_CONTEXT = 201;
    public static final int CUDA_ERROR_MAP_FAILED = 205;
    public static final int CUDA_ERROR_ECC_UNCORRECTABLE = 214;
    public static final int CUDA_ERROR_PEER_ACCESS_UNSUPPORTED = 217;
    public static final int CUDA_ERROR_INVALID_HANDLE = 400;
    public static final int CUDA_ERROR_NOT_READY = 600;
    public static final int CUDA_ERROR_ILLEGAL_ADDRESS = 700;
    public static final int CUDA_ERROR_LAUNCH_TIMEOUT = 702;
    public static final int CUDA_ERROR_CONTEXT_IS_DESTROYED = 709;
    public static final int CUDA_ERROR_ASSERT = 710;
    public static final int CUDA_ERROR_TOO_MANY_PEERS = 711;
    public static final int CUDA_ERROR_ILLEGAL_INSTRUCTION = 715;
    public static final int CUDA_ERROR_MISALIGNED_ADDRESS = 716;
    public static final int CUDA_ERROR_LAUNCH_FAILED = 719;
    public static final int CUDA_ERROR_NOT_PERMITTED = 800;
    public static final int CUDA_ERROR_NOT_SUPPORTED = 801;
    public static final int CUDA_ERROR_SYSTEM_NOT_READY = 802;
    public static final int CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803;
    public static final int CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED = 900;

    public static final int CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES = 98;
    public static final int CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED = 116;
    public static final int CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS = 122;
    public static final int CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR = 123;
    public static final int CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED = 124;

    public static final int CU_POINTER_ATTRIBUTE_CONTEXT = 1;
    public static final int CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2;
    public static final int CU_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6;
    public static final int CU_POINTER_ATTRIBUTE_IS_MANAGED = 8;
    public static final int CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;
    public static final int CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE = 10;
    public static final int CU_MEMORYTYPE_HOST = 0x01;
    public static final int CU_MEMORYTYPE_DEVICE = 0x02;
    public static final int CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD = 0x1;
    public static final int CU_MEMHOSTREGISTER_PORTABLE = 0x01;
    public static final int CU_MEMHOSTREGISTER_DEVICEMAP = 0x02;
    public static final int CU_MEMHOSTREGISTER_IOMEMORY = 0x04;
    public static final int CU_IPC_HANDLE_SIZE = 64;
    public static final int CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 0x1;

    public static final int CU_STREAM_NON_BLOCKING = 0x1;
    public static final int CU_EVENT_DISABLE_TIMING = 0x2;
    public static final int CU_STREAM_MEM_OP_WAIT_VALUE_32 = 1;
    public static final int CU_STREAM_MEM_OP_WRITE_VALUE_32 = 2;
    public static final int CU_STREAM_MEM_OP_WRITE_VALUE_64 = 5;
    public static final int CU_STREAM_WAIT_VALUE_AND = 0x2;
    public static final int CU_STREAM_WAIT_VALUE_NOR = 0x3;
    public static final int CU_STREAM_WAIT_VALUE_FLUSH = 1 << 30;

    public static final CFunction cuInit = function("cuInit(unsigned int)");
    public static final CFunction cuDriverGetVersion = function("cuDriverGetVersion(int *)");
    public static final CFunction cuGetErrorName = function("cuGetErrorName(enum cudaError_enum, const char **)");
    public static final CFunction cuDeviceGetCount = function("cuDeviceGetCount(int *)");
    public static final CFunction cuDeviceGet = function("cuDeviceGet(int *, int)");
    public static final CFunction cuDeviceGetName = function("cuDeviceGetName(char *, int, int)");
    public static final CFunction cuDeviceGetPCIBusId = function("cuDeviceGetPCIBusId(char *, int, int)");
    public static final CFunction cuDeviceTotalMem_v2 = function("cuDeviceTotalMem_v2(size_t *, int)");
    public static final CFunction cuDeviceGetAttribute =
            function("cuDeviceGetAttribute(int *, enum CUdevice_attribute_enum, int)");

    public static final CFunction cuDevicePrimaryCtxRetain =
            function("cuDevicePrimaryCtxRetain(struct CUctx_st **, int)");
    public static final CFunction cuDevicePrimaryCtxRelease_v2 = function("cuDevicePrimaryCtxRelease_v2(int)");
    public static final CFunction cuCtxPushCurrent_v2 = function("cuCtxPushCurrent_v2(struct CUctx_st *)");
    public static final CFunction cuCtxPopCurrent_v2 = function("cuCtxPopCurrent_v2(struct CUctx_st **)");
    public static final CFunction cuCtxGetDevice = function("cuCtxGetDevice(int *)");

    public static final CFunction cuMemAlloc_v2 = function("cuMemAlloc_v2(unsigned long long *, size_t)");
    public static final CFunction cuMemFree_v2 = function("cuMemFree_v2(unsigned long long)");
    public static final CFunction cuMemGetAddressRange_v2 =
            function("cuMemGetAddressRange_v2(unsigned long long *, size_t *, unsigned long long)");
    public static final CFunction cuPointerGetAttributes = function(
            "cuPointerGetAttributes(unsigned int, enum CUpointer_attribute_enum *, void **, unsigned long long)");
    public static final CFunction cuPointerSetAttribute =
            function("cuPointerSetAttribute(const void *, enum CUpointer_attribute_enum, unsigned long long)");
    public static final CFunction cuMemGetHandleForAddressRange = function(
            "cuMemGetHandleForAddressRange(void *, unsigned long long, size_t, enum CUmemRangeHandleType_enum, unsigned long long)");
    public static final CFunction cuMemHostRegister_v2 = function("cuMemHostRegister_v2(void *, size_t, unsigned int)");
    public static final CFunction cuMemHostUnregister = function("cuMemHostUnregister(void *)");
    public static final CFunction cuMemHostGetDevicePointer_v2 =
            function("cuMemHostGetDevicePointer_v2(unsigned long long *, void *, unsigned int)");
    public static final CFunction cuIpcGetMemHandle =
            function("cuIpcGetMemHandle(CUipcMemHandle *, unsigned long long)");
    public static final CFunction cuIpcOpenMemHandle_v2 =
            function("cuIpcOpenMemHandle_v2(unsigned long long *, CUipcMemHandle, unsigned int)");
    public static final CFunction cuIpcCloseMemHandle = function("cuIpcCloseMemHandle(unsigned long long)");

    public static final CFunction cuMemcpyAsync =
            function("cuMemcpyAsync(unsigned long long, unsigned long long, size_t, struct CUstream_st *)");
    public static final CFunction cuMemsetD8Async =
            function("cuMemsetD8Async(unsigned long long, unsigned char, size_t, struct CUstream_st *)");
    public static final CFunction cuStreamCreate = function("cuStreamCreate(struct CUstream_st **, unsigned int)");
    public static final CFunction cuStreamDestroy_v2 = function("cuStreamDestroy_v2(struct CUstream_st *)");
    public static final CFunction cuStreamGetCtx = function("cuStreamGetCtx(struct CUstream_st *, struct CUctx_st **)");
    public static final CFunction cuStreamQuery = function("cuStreamQuery(struct CUstream_st *)");
    public static final CFunction cuStreamSynchronize = function("cuStreamSynchronize(struct CUstream_st *)");
    public static final CFunction cuStreamWaitEvent =
            function("cuStreamWaitEvent(struct CUstream_st *, struct CUevent_st *, unsigned int)");
    public static final CFunction cuStreamBatchMemOp_v2 = function(
            "cuStreamBatchMemOp_v2(struct CUstream_st *, unsigned int, union CUstreamBatchMemOpParams_union *, unsigned int)");
    public static final CFunction cuEventCreate = function("cuEventCreate(struct CUevent_st **, unsigned int)");
    public static final CFunction cuEventDestroy_v2 = function("cuEventDestroy_v2(struct CUevent_st *)");
    public static final CFunction cuEventRecord = function("cuEventRecord(struct CUevent_st *, struct CUstream_st *)");
    public static final CFunction cuEventQuery = function("cuEventQuery(struct CUevent_st *)");
    public static final CFunction cuEventSynchronize = function("cuEventSynchronize(struct CUevent_st *)");

    /// An arm of `CUstreamBatchMemOpParams`. That of a write is laid out alike.
    public static final class CUstreamMemOpWaitValueParams_st {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField operation = LAYOUT.int32();
        public static final CField address = LAYOUT.int64();
        public static final CField value64 = LAYOUT.int64();
        public static final CField flags = LAYOUT.int32();

        /// The size of the whole union.
        public static final int ROOM = 48;

        private CUstreamMemOpWaitValueParams_st() {}
    }

    private Libcuda() {}

    /// Declares a function that returns a `CUresult`.
    public static CFunction function(String prototype) {
        return CUDA.function("enum cudaError_enum " + prototype);
    }
}
