package dev.verbena.spi;

import dev.verbena.Lane;
import java.util.List;
import java.util.Set;

/// One transport's devices in one fabric. Thread-safe.
public interface Transport {
    /// Returns what its links can carry. A DMA engine carries only memory traffic.
    Set<Lane.Role> roles();

    /// Returns the name of another transport that this one speaks exactly as, or the empty string. Either can
    /// then be the other's peer.
    default String speaksAs() {
        return "";
    }

    /// Returns the version of its links' format. Two ends whose versions differ cannot use the transport.
    default int linkFormat() {
        return 1;
    }

    /// Returns the devices that are open from the start, so that even the first keys cover them.
    default List<Device> devices() {
        return List.of();
    }

    Driver newDriver(DriverHost host);

    /// Called once, after every driver is closed.
    void close();
}
