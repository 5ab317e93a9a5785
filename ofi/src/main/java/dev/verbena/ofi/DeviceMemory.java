package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_HMEM_CUDA;
import static dev.verbena.ofi.binding.Constants.FI_HMEM_NEURON;
import static dev.verbena.ofi.binding.Constants.FI_HMEM_ROCR;
import static dev.verbena.ofi.binding.Constants.FI_HMEM_SYNAPSEAI;
import static dev.verbena.ofi.binding.Constants.FI_HMEM_SYSTEM;
import static dev.verbena.ofi.binding.Constants.FI_HMEM_ZE;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// Describes memory of a GPU or another accelerator. Immutable. It does not own the memory, and
/// Java never dereferences it.
public final class DeviceMemory {
    /// The software that owns the memory. Later releases may add more.
    public enum Interface {
        /// Host memory, which can be a dmabuf too.
        SYSTEM(FI_HMEM_SYSTEM),
        CUDA(FI_HMEM_CUDA),
        ROCR(FI_HMEM_ROCR),
        LEVEL_ZERO(FI_HMEM_ZE),
        NEURON(FI_HMEM_NEURON),
        SYNAPSE_AI(FI_HMEM_SYNAPSEAI);

        final int code;

        Interface(int code) {
            this.code = code;
        }
    }

    final Interface owner;
    final int device;
    final long address;
    final long size;
    final int dmabuf;
    final long dmabufOffset;

    /// Null unless the CPU can reach the memory.
    final @Nullable MemorySegment segment;

    private DeviceMemory(
            Interface owner,
            int device,
            long address,
            long size,
            int dmabuf,
            long dmabufOffset,
            @Nullable MemorySegment segment) {
        this.owner = requireNonNull(owner);
        this.device = device;
        this.address = address;
        this.size = size;
        this.dmabuf = dmabuf;
        this.dmabufOffset = dmabufOffset;
        this.segment = segment;
    }

    /// Describes memory by its address on a device.
    ///
    /// @param device the device's number, as its interface counts
    public static DeviceMemory at(Interface owner, int device, long address, long size) {
        if (size < 1) {
            throw new IllegalArgumentException("a region needs a positive size, not " + size);
        }
        return new DeviceMemory(owner, device, address, size, -1, 0, null);
    }

    /// Returns the same memory, to be registered through a dmabuf. Keep the descriptor open until the region
    /// is released; it stays yours to close.
    ///
    /// @param offset where in the dmabuf this memory starts
    public DeviceMemory throughDmabuf(int descriptor, long offset) {
        if (descriptor < 0 || offset < 0) {
            throw new IllegalArgumentException("a dmabuf's descriptor and offset cannot be negative");
        }
        return new DeviceMemory(owner, device, address, size, descriptor, offset, segment);
    }

    boolean isReadOnly() {
        return segment != null && segment.isReadOnly();
    }

    static DeviceMemory of(MemorySegment host) {
        return new DeviceMemory(Interface.SYSTEM, 0, host.address(), host.byteSize(), -1, 0, host);
    }
}
