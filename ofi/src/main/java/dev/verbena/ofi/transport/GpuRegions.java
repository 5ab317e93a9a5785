package dev.verbena.ofi.transport;

import dev.verbena.TransportException;
import dev.verbena.ofi.Capability;
import dev.verbena.ofi.DeviceMemory;
import dev.verbena.ofi.Domain;
import dev.verbena.ofi.EndpointOption;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.OfiException;
import dev.verbena.spi.GpuRange;
import java.util.function.Function;

/// Registers a GPU's memory: as a dmabuf where that works, and otherwise by its address. The engine stages what is
/// refused, and gives the refusal as the route's reason.
final class GpuRegions {
    private GpuRegions() {}

    static MemoryRegion register(
            Domain domain, GpuRange range, long offset, long length, Function<DeviceMemory, MemoryRegion> registrar) {
        String device = "libfabric's " + domain.info().domainName();
        if (!domain.info().has(Capability.DEVICE_MEMORY)) {
            throw refusal(device
                    + " has no FI_HMEM; it needs a libfabric built with CUDA, and an adapter with GPUDirect RDMA");
        }
        if (domain.hasRefused(EndpointOption.NO_CUDA_CALLS)) {
            throw refusal(
                    device
                            + " cannot reach a GPU without calling CUDA; it needs a libfabric built with CUDA, GPUDirect RDMA, and on cxi GDRCopy");
        }
        DeviceMemory memory =
                DeviceMemory.at(DeviceMemory.Interface.CUDA, range.ordinal(), range.address() + offset, length);
        GpuRange.Dmabuf dmabuf = range.dmabuf();
        String first = "the GPU's driver gives no dmabuf";
        if (dmabuf != null) {
            try {
                return registrar.apply(memory.throughDmabuf(dmabuf.descriptor(), dmabuf.offset() + offset));
            } catch (OfiException | UnsupportedOperationException e) {
                first = e.getMessage();
            }
        }
        try {
            return registrar.apply(memory);
        } catch (OfiException e) {
            throw refusal(device + " cannot reach the GPU's memory (" + first + "; " + e.getMessage()
                    + "); use NVIDIA's open kernel modules, or load nvidia-peermem");
        }
    }

    private static TransportException refusal(String reason) {
        return new TransportException(TransportException.Kind.RESOURCE, reason);
    }
}
