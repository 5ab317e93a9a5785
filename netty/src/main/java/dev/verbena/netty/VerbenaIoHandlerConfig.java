package dev.verbena.netty;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// The settings of a group's event loops. Belongs to one thread, and is copied by the factory that is given it.
public final class VerbenaIoHandlerConfig {
    @Nullable
    Fabric fabric;

    @Nullable
    Duration spinTime;

    /// Starts with a fabric of the group's own, and event loops that spin only while that pays.
    public VerbenaIoHandlerConfig() {}

    /// Uses a fabric that the caller owns. Close it only after the group has terminated.
    public VerbenaIoHandlerConfig setFabric(Fabric fabric) {
        this.fabric = requireNonNull(fabric, "fabric");
        return this;
    }

    /// Sets how long an idle event loop polls before it sleeps. That saves the wake-up, and keeps a core busy.
    ///
    /// Without it, each loop finds its own time, as [dev.verbena.Worker#await(Duration)] does.
    public VerbenaIoHandlerConfig setSpinTime(Duration time) {
        if (time.isNegative()) {
            throw new IllegalArgumentException("the spin time cannot be negative");
        }
        spinTime = time;
        return this;
    }
}
