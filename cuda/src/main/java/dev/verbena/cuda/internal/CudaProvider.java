package dev.verbena.cuda.internal;

import dev.verbena.spi.GpuProvider;
import java.util.List;

/// Tells the engine which NVIDIA GPUs are in use.
public final class CudaProvider implements GpuProvider {
    /// For `ServiceLoader`.
    public CudaProvider() {}

    @Override
    public List<String> inUse() {
        return Context.pciAddresses();
    }
}
