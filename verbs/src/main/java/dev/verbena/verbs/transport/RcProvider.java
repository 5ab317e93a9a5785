package dev.verbena.verbs.transport;

import dev.verbena.TransportException;
import dev.verbena.spi.DefaultTransportStatus;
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
        AdapterList adapterList = new AdapterList(List.of(), this::openDevice);
        adapterList.close();
        return List.of(report(adapterList));
    }

    @Override
    public final Transport open(String asked, Settings settings) {
        AdapterList adapterList = new AdapterList(settings.adapters().devices(), this::openDevice);
        String obstacle = adapterList.obstacle();
        if (obstacle != null) {
            adapterList.close();
            throw new TransportException(TransportException.Kind.NO_TRANSPORT, obstacle);
        }
        return transportOn(adapterList);
    }
}
