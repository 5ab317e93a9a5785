package dev.verbena.verbs.transport;

import dev.verbena.TransportException;
import dev.verbena.spi.AdapterSettings;
import dev.verbena.spi.DefaultTransportStatus;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transport;
import dev.verbena.spi.TransportProvider;
import dev.verbena.verbs.VerbsDevice;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/// Provides one transport that runs on verbs devices.
public abstract class RcProvider implements TransportProvider {
    /// A survey shows what the host has, whatever the settings are.
    private static final AdapterSettings UNRESTRICTED = new AdapterSettings(
            List.of(),
            OptionalInt.empty(),
            0,
            OptionalInt.empty(),
            OptionalInt.empty(),
            OptionalInt.empty(),
            0,
            Duration.ZERO,
            false,
            false);

    private final String name;

    protected RcProvider(String name) {
        this.name = name;
    }

    /// Opens a device for this transport.
    ///
    /// @throws dev.verbena.verbs.VerbsException saying why the device is of no use to it
    protected abstract VerbsDevice openDevice(String device);

    /// Returns null where libibverbs reports the queues' events itself.
    protected @Nullable QueueWatch watchQueues(VerbsDevice device, LongConsumer onBroken) {
        return null;
    }

    protected abstract Transport transportOn(AdapterList adapterList);

    /// Reports on the transport, given its devices.
    protected DefaultTransportStatus report(AdapterList adapterList) {
        return new DefaultTransportStatus(name, adapterList.obstacle(), false, List.of());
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
    public final List<DefaultTransportStatus> survey() {
        AdapterList adapterList = new AdapterList(UNRESTRICTED, this);
        try {
            return List.of(report(adapterList));
        } finally {
            adapterList.close();
        }
    }

    @Override
    public final Transport open(String asked, Settings settings) {
        AdapterList adapterList = new AdapterList(settings.adapters(), this);
        if (!adapterList.hasDevices()) {
            String obstacle = adapterList.explain();
            adapterList.close();
            throw new TransportException(TransportException.Kind.NO_TRANSPORT, obstacle);
        }
        adapterList.warn(name);
        return transportOn(adapterList);
    }
}
