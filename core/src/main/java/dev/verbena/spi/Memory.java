package dev.verbena.spi;

import java.lang.foreign.MemorySegment;

/// A region as transports see it. Thread-safe.
public interface Memory {
    MemorySegment segment();

    /// Returns the registration with a device, making it at the first call.
    Device.Registration registration(Device device);

    /// Keeps the addresses from ever being used again, because a peer may still touch them.
    void neverReuse();

    void close();
}
