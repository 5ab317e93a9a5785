package dev.verbena.spi;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// A region as transports see it. Thread-safe.
public interface Memory {
    long size();

    /// Returns the memory, unless it is a GPU's.
    MemorySegment segment();

    /// Returns null for the host's memory. Only a device that [reaches it][Device#reachesGpus] is given any other.
    @Nullable
    GpuRange gpu();

    /// Returns the registration with a device, making it at the first call.
    Device.Registration registration(Device device);

    /// Keeps the addresses from ever being used again, because a peer may still touch them.
    void neverReuse();

    void close();
}
