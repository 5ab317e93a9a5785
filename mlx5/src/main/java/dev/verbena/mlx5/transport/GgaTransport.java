package dev.verbena.mlx5.transport;

import dev.verbena.Lane;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Transport;
import dev.verbena.verbs.transport.Adapter;
import dev.verbena.verbs.transport.AdapterDriver;
import dev.verbena.verbs.transport.Completions;
import dev.verbena.verbs.transport.Inventory;
import dev.verbena.verbs.transport.RcRoute;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// The `gga` transport of one fabric.
final class GgaTransport implements Transport {
    private final Inventory inventory;
    private final Map<Adapter, GgaDevice> devices = new ConcurrentHashMap<>();

    GgaTransport(Inventory inventory) {
        this.inventory = inventory;
    }

    GgaDevice deviceOn(Adapter adapter) {
        return devices.computeIfAbsent(adapter, GgaDevice::new);
    }

    @Override
    public Set<Lane.Role> roles() {
        return EnumSet.of(Lane.Role.MEMORY);
    }

    @Override
    public Driver newDriver(DriverHost host) {
        return new AdapterDriver<Completions>(
                adapter -> new Completions(adapter, host, GgaEndpoint.DEPTH, 0, _ -> {}),
                (driver, owner) -> new GgaLink(this, driver, new RcRoute(inventory, owner), owner));
    }

    @Override
    public void close() {
        inventory.close();
    }
}
