package dev.verbena.spi;

/// One way out of this host for a transport, as it is now. The engine ranks the ports of both ends, and pairs them.
///
/// @param number from 1, or 0 if the device's ports have no numbers
/// @param speed in Mbit/s, or 0 if that is not known
/// @param distance 1 if it is known to be off the calling thread's NUMA node, plus its
///     [distance from this process's GPUs][dev.verbena.spi.support.GpuDistance#of]
/// @param hasSocket whether the connection's TCP socket uses this port's interface
/// @param hasAtomics whether its links may carry atomics
/// @param address what the peer passes to [Transport#reach], at most 255 bytes
@SuppressWarnings("ArrayRecordComponent") // Ports are compared by name.
public record Port(
        String device, int number, long speed, int distance, boolean hasSocket, boolean hasAtomics, byte[] address) {
    /// How well one port can reach another, as far as their addresses tell.
    public enum Reach {
        NEVER,
        ROUTED,
        SAME_SUBNET
    }

    /// Returns the name that the setting `device` takes for it.
    public String name() {
        return new DeviceName(device, number).toString();
    }
}
