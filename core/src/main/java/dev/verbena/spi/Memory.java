package dev.verbena.spi;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// A region as transports see it. Thread-safe.
public interface Memory {
    long size();

    /// Returns the memory, unless it is a GPU's.
    MemorySegment segment();

    /// Returns the GPU's range, or null for the host's memory. A GPU's memory is passed only to a device that [reaches
    /// GPUs][Device#reachesGpus].
    @Nullable
    GpuRange gpu();

    /// Returns the registration with a device, making it at the first call.
    Device.Registration registration(Device device);

    /// Keeps the addresses from ever being used again, because a peer may still touch them.
    void neverReuse();

    void close();
}
