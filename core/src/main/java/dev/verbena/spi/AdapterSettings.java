package dev.verbena.spi;

import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;

/// The settings that concern RDMA adapters, as [dev.verbena.Fabric.Builder] describes them. The transport chooses
/// whatever is empty.
///
/// @param devices empty if any may be used
public record AdapterSettings(
        List<DeviceName> devices,
        OptionalInt trafficClass,
        int serviceLevel,
        OptionalInt partitionKey,
        OptionalInt gidIndex,
        OptionalInt mtu,
        int retries,
        Duration retryTimeout,
        boolean relaxedOrdering,
        boolean flushWrites) {
    public boolean allows(String device) {
        return devices.isEmpty() || devices.stream().anyMatch(name -> name.matches(device));
    }

    public boolean allows(String device, int port) {
        return devices.isEmpty() || devices.stream().anyMatch(name -> name.matches(device, port));
    }
}
