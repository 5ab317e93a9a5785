package dev.verbena.core.memory;

import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.spi.Device;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Memory;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/// Which devices reach one region of a GPU. Only trying tells, and a refusal is remembered. Thread-safe.
final class GpuReach {
    private static final String NO_DIRECT_ROUTE = "the transport has no direct route to a GPU";

    private final Memory memory;
    private final GpuRange range;

    /// Some devices last only as long as one link.
    private final Map<Device, String> refusals = new WeakHashMap<>();

    private volatile boolean refused;

    GpuReach(Memory memory, GpuRange range) {
        this.memory = memory;
        this.range = range;
    }

    /// Returns why a device need not even be asked, or null.
    static @Nullable String obstacle(GpuRange range, Device device) {
        return device.reachesGpus() ? range.whyNoAdapter() : NO_DIRECT_ROUTE;
    }

    @Nullable
    String whyUnreachable(Device device) {
        String reason = obstacle(range, device);
        if (reason == null && refused) {
            synchronized (this) {
                reason = refusals.get(device);
            }
        }
        return reason != null ? reason : register(device);
    }

    private @Nullable String register(Device device) {
        try {
            var _ = memory.registration(device);
            return null;
        } catch (TransportException e) {
            synchronized (this) {
                refused = true;
                return refusals.computeIfAbsent(device, _ -> Failures.reason(e));
            }
        }
    }
}
