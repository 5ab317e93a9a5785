package dev.verbena.core.memory;

import dev.verbena.spi.Device;
import dev.verbena.spi.MemoryAccount;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// One fabric's open shares, and the devices whose descriptors go into its keys. Thread-safe.
public final class ShareTable {
    /// The number of a device whose exports must be leased.
    public static final int LEASED = 0xFFFF;

    public final StagingBuffers staging = new StagingBuffers();

    final MemoryAccount account;

    private final long fabricId = Secrets.next();
    private final Map<Long, LocalShare> shares = new ConcurrentHashMap<>();
    private final List<Device> devices = new ArrayList<>();
    private final Set<Device> inKeys = new LinkedHashSet<>();

    public ShareTable(MemoryAccount account) {
        this.account = account;
    }

    public long fabricId() {
        return fabricId;
    }

    /// Returns the number that stands for a device in keys.
    public synchronized int numberOf(Device device) {
        if (device.revocation() != Device.Revocation.IMMEDIATE) {
            return LEASED;
        }
        if (!devices.contains(device)) {
            devices.add(device);
        }
        return devices.indexOf(device);
    }

    /// Has later shares exported on a device. One that was only tried is spared that cost.
    public synchronized void putInKeys(Device device) {
        if (numberOf(device) != LEASED) {
            inKeys.add(device);
        }
    }

    public @Nullable LocalShare find(long secret) {
        return shares.get(secret);
    }

    synchronized List<Device> devices() {
        return List.copyOf(inKeys);
    }

    void add(long secret, LocalShare share) {
        shares.put(secret, share);
    }

    void remove(long secret) {
        shares.remove(secret);
    }
}
