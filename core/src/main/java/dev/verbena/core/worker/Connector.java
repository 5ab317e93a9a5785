package dev.verbena.core.worker;

import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.EndpointOptions;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/// Makes a worker's endpoints and listeners. It is called on the worker's thread.
public interface Connector {
    /// A listener as its worker sees it.
    interface Listening {
        void closeNow();
    }

    Endpoint connect(
            DefaultWorker worker,
            InetSocketAddress address,
            @Nullable EndpointOptions options,
            EndpointHandler handler);

    Endpoint accept(
            DefaultWorker worker,
            ConnectionRequest request,
            @Nullable EndpointOptions options,
            EndpointHandler handler);

    Listener listen(DefaultWorker worker, InetSocketAddress address, ListenerHandler handler);
}
