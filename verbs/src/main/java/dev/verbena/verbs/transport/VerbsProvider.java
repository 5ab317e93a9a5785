package dev.verbena.verbs.transport;

import dev.verbena.TransportException;
import dev.verbena.spi.Finding;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transport;
import dev.verbena.spi.TransportProvider;
import dev.verbena.verbs.binding.Ibverbs;
import java.io.File;
import java.util.List;

/// Provides `verbs`.
public final class VerbsProvider implements TransportProvider {
    private static final String NAME = "verbs";

    /// For `ServiceLoader`.
    public VerbsProvider() {}

    @Override
    public String pattern() {
        return NAME;
    }

    @Override
    public boolean owns(String name) {
        return name.equals(NAME);
    }

    @Override
    public int rank() {
        return 200;
    }

    /// A host whose kernel has no device is spared loading the library.
    @Override
    public List<String> automatic() {
        String[] devices = new File("/sys/class/infiniband").list();
        return Ibverbs.library().isChosenByUser() || (devices != null && devices.length > 0)
                ? List.of(NAME)
                : List.of();
    }

    @Override
    public List<Finding> survey() {
        Inventory inventory = new Inventory(null);
        inventory.close();
        return List.of(new Finding(NAME, inventory.obstacle(), true, inventory.details()));
    }

    @Override
    public Transport open(String name, Settings settings) {
        Inventory inventory = new Inventory(settings.device());
        String obstacle = inventory.obstacle();
        if (obstacle != null) {
            inventory.close();
            throw new TransportException(TransportException.Kind.NO_TRANSPORT, obstacle);
        }
        return new VerbsTransport(inventory);
    }
}
