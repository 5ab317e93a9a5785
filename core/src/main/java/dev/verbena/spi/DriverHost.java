package dev.verbena.spi;

import java.util.function.LongPredicate;

/// What a worker offers its drivers.
public interface DriverHost {
    /// Wakes the sleeping worker whenever a descriptor is readable. It must stay open until the driver closes.
    void watch(int descriptor);

    /// Allocates memory for the driver's own buffers, which the driver closes.
    Memory allocate(long size);

    /// Runs a chore some tens of times a second, for as long as it returns true. It is given the nanoseconds since
    /// its last run.
    void repeat(LongPredicate chore);

    /// Runs a task at the worker's next poll, and wakes it for that. Safe from any thread until the driver closes.
    void post(Runnable task);
}
