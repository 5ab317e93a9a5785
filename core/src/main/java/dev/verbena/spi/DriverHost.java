package dev.verbena.spi;

/// What a worker offers its drivers.
public interface DriverHost {
    /// Wakes the sleeping worker whenever a descriptor is readable. It must stay open until the driver closes.
    void watch(int descriptor);

    /// Allocates memory for the driver's own buffers, which the driver closes.
    Memory allocate(long size);
}
