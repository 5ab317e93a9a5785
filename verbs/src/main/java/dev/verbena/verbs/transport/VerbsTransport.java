package dev.verbena.verbs.transport;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Transport;
import java.util.EnumSet;
import java.util.Set;

/// The `verbs` transport of one fabric.
final class VerbsTransport implements Transport {
    private final Inventory inventory;

    VerbsTransport(Inventory inventory) {
        this.inventory = inventory;
    }

    /// Turns what the API throws into what a link reports.
    static TransportException translate(RuntimeException e) {
        return e instanceof TransportException known
                ? known
                : new TransportException(TransportException.Kind.DEVICE, String.valueOf(e.getMessage()), e);
    }

    @Override
    public Set<Lane.Role> roles() {
        return EnumSet.allOf(Lane.Role.class);
    }

    @Override
    public Driver newDriver(DriverHost host) {
        return new VerbsDriver(inventory, host);
    }

    @Override
    public void close() {
        inventory.close();
    }
}
