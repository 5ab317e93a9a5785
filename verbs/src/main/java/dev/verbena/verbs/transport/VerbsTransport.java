package dev.verbena.verbs.transport;

import dev.verbena.Lane;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Transport;
import java.util.EnumSet;
import java.util.Set;

/// Messages and memory over RC, for one fabric, on whatever queues its devices make.
public final class VerbsTransport implements Transport {
    static final String NAME = "verbs";

    private final Inventory inventory;

    public VerbsTransport(Inventory inventory) {
        this.inventory = inventory;
    }

    @Override
    public Set<Lane.Role> roles() {
        return EnumSet.allOf(Lane.Role.class);
    }

    @Override
    public String speaksAs() {
        return NAME;
    }

    @Override
    public Driver newDriver(DriverHost host) {
        return new AdapterDriver<Queues>(
                adapter -> new Queues(adapter, host),
                (driver, owner) -> new VerbsLink(driver, new RcRoute(inventory, owner), owner));
    }

    @Override
    public void close() {
        inventory.close();
    }
}
