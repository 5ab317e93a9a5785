package dev.verbena.spi;

import dev.verbena.Lane;
import java.net.InetAddress;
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

    /// Returns the ports that are up and that the settings allow, in the host's own order. It is asked for each
    /// connection, on the worker's thread. A transport that needs no port, such as `tcp`, returns none.
    ///
    /// @param socket this end of the connection's TCP socket
    /// @throws dev.verbena.TransportException if it needs a port and none is up, with the reason and the remedy
    default List<Port> ports(InetAddress socket) {
        return List.of();
    }

    /// Returns the reason and the remedy for each device and port that the settings allow but [#ports] leaves out.
    default List<String> portProblems() {
        return List.of();
    }

    /// Judges a path from one of its ports to one of the peer's.
    ///
    /// @param peerAddress the peer's [Port#address], so not to be trusted
    default Port.Reach reach(Port own, byte[] peerAddress) {
        return Port.Reach.ROUTED;
    }

    Driver newDriver(DriverHost host);

    /// Called once, after every driver is closed.
    void close();
}
