package dev.verbena.mlx5.transport;

import dev.verbena.mlx5.Mlx5;
import dev.verbena.spi.Transport;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.transport.AdapterList;
import dev.verbena.verbs.transport.QueueWatch;
import dev.verbena.verbs.transport.RcProvider;
import java.util.function.LongConsumer;

/// Provides `gga`: reads and writes by the DMA engine, between two functions of one adapter.
public final class GgaProvider extends RcProvider {
    /// For `ServiceLoader`.
    public GgaProvider() {
        super("gga");
    }

    @Override
    public int rank() {
        return 220;
    }

    @Override
    protected VerbsDevice openDevice(String name) {
        VerbsDevice device = Mlx5.open(name);
        try {
            SharedKeys.requireSupport(device);
            return device;
        } catch (RuntimeException e) {
            device.close();
            throw e;
        }
    }

    @Override
    protected QueueWatch watchQueues(VerbsDevice device, LongConsumer onBroken) {
        return new DevxQueueWatch(device, onBroken);
    }

    @Override
    protected Transport transportOn(AdapterList adapterList) {
        return new GgaTransport(adapterList);
    }
}
