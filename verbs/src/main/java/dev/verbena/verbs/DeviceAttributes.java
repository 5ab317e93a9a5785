package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_ATOMIC_NONE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ODP_SUPPORT;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.binding.VerbsStructs.ibv_device_attr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_device_attr_ex;
import java.lang.foreign.MemorySegment;
import java.util.function.LongConsumer;

/// A device's identity and limits. Immutable.
public final class DeviceAttributes {
    private final MemorySegment struct;

    /// Takes a call that fills the struct at an address.
    DeviceAttributes(LongConsumer query) {
        try (Scratch scratch = new Scratch()) {
            long address = scratch.allocate(ibv_device_attr_ex.ROOM);
            query.accept(address);
            struct = MemorySegment.ofArray(RawMemory.getBytes(address, ibv_device_attr_ex.ROOM));
        }
    }

    public String firmwareVersion() {
        return struct.getString(ibv_device_attr.fw_ver.offset());
    }

    /// Returns the number that all functions of one adapter share.
    public long systemImageGuid() {
        return Long.reverseBytes(get(ibv_device_attr.sys_image_guid));
    }

    public int vendorId() {
        return (int) get(ibv_device_attr.vendor_id);
    }

    public int vendorPartId() {
        return (int) get(ibv_device_attr.vendor_part_id);
    }

    /// Returns the number of ports. They count from 1.
    public int portCount() {
        return (int) get(ibv_device_attr.phys_port_cnt);
    }

    public long maxRegionSize() {
        long unsigned = get(ibv_device_attr.max_mr_size);
        return unsigned < 0 ? Long.MAX_VALUE : unsigned;
    }

    public int maxQueuePairs() {
        return (int) get(ibv_device_attr.max_qp);
    }

    /// Returns the most requests in a send or a receive queue.
    public int maxQueueSize() {
        return (int) get(ibv_device_attr.max_qp_wr);
    }

    /// Returns the longest scatter list.
    public int maxBuffers() {
        return (int) get(ibv_device_attr.max_sge);
    }

    public int maxCompletionQueueSize() {
        return (int) get(ibv_device_attr.max_cqe);
    }

    /// Returns the most requests in a shared receive queue, or 0 if the device has no such queues.
    public int maxSharedReceiveQueueSize() {
        return get(ibv_device_attr.max_srq) == 0 ? 0 : (int) get(ibv_device_attr.max_srq_wr);
    }

    /// Returns how many reads and atomics a queue pair can have started at once.
    public int maxOutgoingReads() {
        return (int) get(ibv_device_attr.max_qp_init_rd_atom);
    }

    /// Returns how many reads and atomics a queue pair can be serving at once.
    public int maxIncomingReads() {
        return (int) get(ibv_device_attr.max_qp_rd_atom);
    }

    public boolean hasAtomics() {
        return get(ibv_device_attr.atomic_cap) != IBV_ATOMIC_NONE;
    }

    public boolean hasOnDemandPaging() {
        return (get(ibv_device_attr_ex.odp_caps$general_caps) & IBV_ODP_SUPPORT) != 0;
    }

    /// Returns the rate of [WorkCompletion#timestamp] in kHz, or 0 if the device has no timestamps.
    public long timestampClockKilohertz() {
        return get(ibv_device_attr_ex.completion_timestamp_mask) == 0 ? 0 : get(ibv_device_attr_ex.hca_core_clock);
    }

    @Override
    public String toString() {
        return "DeviceAttributes[firmwareVersion=" + firmwareVersion()
                + ", systemImageGuid=0x" + Long.toHexString(systemImageGuid())
                + ", vendorId=0x" + Integer.toHexString(vendorId())
                + ", vendorPartId=" + vendorPartId()
                + ", portCount=" + portCount()
                + ", maxRegionSize=" + maxRegionSize()
                + ", maxQueuePairs=" + maxQueuePairs()
                + ", maxQueueSize=" + maxQueueSize()
                + ", maxBuffers=" + maxBuffers()
                + ", maxCompletionQueueSize=" + maxCompletionQueueSize()
                + ", maxSharedReceiveQueueSize=" + maxSharedReceiveQueueSize()
                + ", maxOutgoingReads=" + maxOutgoingReads()
                + ", maxIncomingReads=" + maxIncomingReads()
                + ", hasAtomics=" + hasAtomics()
                + ", hasOnDemandPaging=" + hasOnDemandPaging()
                + ", timestampClockKilohertz=" + timestampClockKilohertz() + "]";
    }

    private long get(CField field) {
        return field.get(struct, 0);
    }
}
