package dev.verbena.ofi.binding;

/// Endpoint options that the headers of libfabric 1.17 lack.
public final class Since121 {
    public static final int FI_OPT_CUDA_API_PERMITTED = 10;
    public static final int FI_OPT_SHARED_MEMORY_PERMITTED = 11;

    private Since121() {}
}
