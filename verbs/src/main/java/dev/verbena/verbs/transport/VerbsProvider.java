package dev.verbena.verbs.transport;

import dev.verbena.spi.DefaultTransportStatus;
import dev.verbena.spi.Transport;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.ports.Topology;
import java.util.List;

/// Provides `verbs`.
public final class VerbsProvider extends RcProvider {
    /// For `ServiceLoader`.
    public VerbsProvider() {
        super(VerbsTransport.NAME);
    }

    @Override
    public int rank() {
        return 200;
    }

    /// A host whose kernel has no device is spared loading the library, which also reads `SYSFS_PATH`.
    @Override
    public List<String> automatic() {
        String[] devices = Topology.devices().toFile().list();
        return Ibverbs.library().isChosenByUser() || (devices != null && devices.length > 0)
                ? List.of(VerbsTransport.NAME)
                : List.of();
    }

    @Override
    protected VerbsDevice openDevice(String device) {
        return Verbs.open(device);
    }

    @Override
    protected Transport transportOn(AdapterList adapterList) {
        return new VerbsTransport(adapterList);
    }

    @Override
    protected DefaultTransportStatus report(AdapterList adapterList) {
        return new DefaultTransportStatus(VerbsTransport.NAME, adapterList.obstacle(), true, adapterList.details());
    }
}
