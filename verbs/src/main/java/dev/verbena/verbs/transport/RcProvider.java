package dev.verbena.verbs.transport;

import dev.verbena.TransportException;
import dev.verbena.spi.Finding;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transport;
import dev.verbena.spi.TransportProvider;
import dev.verbena.verbs.VerbsDevice;
import java.util.List;

/// Provides one transport that runs on verbs devices.
public abstract class RcProvider implements TransportProvider {
    private final String name;

    protected RcProvider(String name) {
        this.name = name;
    }

    /// Opens a device for this transport.
    ///
    /// @throws dev.verbena.verbs.VerbsException saying why the device is of no use to it
    protected abstract VerbsDevice openDevice(String device);

    protected abstract Transport transportOn(Inventory inventory);

    /// Reports on the transport, given its devices.
    protected Finding report(Inventory inventory) {
        return new Finding(name, inventory.obstacle(), false, List.of());
    }

    @Override
    public final String pattern() {
        return name;
    }

    @Override
    public final boolean owns(String asked) {
        return asked.equals(name);
    }

    @Override
    public List<String> automatic() {
        return List.of();
    }

    @Override
    public final List<Finding> survey() {
        Inventory inventory = new Inventory(null, this::openDevice);
        inventory.close();
        return List.of(report(inventory));
    }

    @Override
    public final Transport open(String asked, Settings settings) {
        Inventory inventory = new Inventory(settings.device(), this::openDevice);
        String obstacle = inventory.obstacle();
        if (obstacle != null) {
            inventory.close();
            throw new TransportException(TransportException.Kind.NO_TRANSPORT, obstacle);
        }
        return transportOn(inventory);
    }
}
