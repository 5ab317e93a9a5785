package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_TRANSPORT_IB;

import dev.verbena.ffi.RawMemory;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.ibv_device;
import dev.verbena.verbs.internal.Calls;
import java.util.OptionalInt;

/// What is known of a device before it is opened. Immutable.
public final class DeviceInfo {
    private final String name;
    private final long guid;
    private final int index;
    private final String nodeType;
    private final boolean infinibandTransport;

    DeviceInfo(long device) {
        name = RawMemory.getString(Ibverbs.ibv_get_device_name.call(device));
        guid = Long.reverseBytes(Ibverbs.ibv_get_device_guid.call(device));
        index = Ibverbs.ibv_get_device_index.exists() ? (int) Ibverbs.ibv_get_device_index.call(device) : -1;
        nodeType = Calls.describe(Ibverbs.ibv_node_type_str, ibv_device.node_type.getInt(device));
        infinibandTransport = ibv_device.transport_type.getInt(device) == IBV_TRANSPORT_IB;
    }

    public String name() {
        return name;
    }

    public long guid() {
        return guid;
    }

    /// Returns the kernel's number for the device, if the kernel and the library tell it.
    public OptionalInt index() {
        return index < 0 ? OptionalInt.empty() : OptionalInt.of(index);
    }

    /// Returns the kind of node, in the library's words.
    public String nodeType() {
        return nodeType;
    }

    /// Returns true for InfiniBand and RoCE, and false for iWARP, EFA and others.
    public boolean hasInfinibandTransport() {
        return infinibandTransport;
    }

    @Override
    public String toString() {
        return name;
    }
}
