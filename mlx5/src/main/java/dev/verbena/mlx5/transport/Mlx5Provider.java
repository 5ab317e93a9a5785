package dev.verbena.mlx5.transport;

import dev.verbena.mlx5.Mlx5;
import dev.verbena.spi.Transport;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.transport.AdapterList;
import dev.verbena.verbs.transport.QueueWatch;
import dev.verbena.verbs.transport.RcProvider;
import dev.verbena.verbs.transport.VerbsTransport;
import java.util.function.LongConsumer;

/// Provides `mlx5`: the `verbs` transport, on queues that Java drives directly.
public final class Mlx5Provider extends RcProvider {
    /// For `ServiceLoader`.
    public Mlx5Provider() {
        super("mlx5");
    }

    @Override
    public int rank() {
        return 210;
    }

    @Override
    protected VerbsDevice openDevice(String device) {
        return Mlx5.open(device);
    }

    @Override
    protected QueueWatch watchQueues(VerbsDevice device, LongConsumer onBroken) {
        return new DevxQueueWatch(device, onBroken);
    }

    @Override
    protected Transport transportOn(AdapterList inventory) {
        return new VerbsTransport(inventory);
    }
}
