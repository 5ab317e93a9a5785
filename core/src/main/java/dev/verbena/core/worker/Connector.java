package dev.verbena.core.worker;

import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.EndpointOptions;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.core.socket.TcpListener;
import dev.verbena.core.socket.TcpSocket;
import java.io.IOException;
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

    /// Takes over a socket that has begun to connect.
    Endpoint connect(DefaultWorker worker, TcpSocket socket, EndpointOptions options, EndpointHandler handler);

    Endpoint accept(
            DefaultWorker worker,
            ConnectionRequest request,
            @Nullable EndpointOptions options,
            EndpointHandler handler);

    Listener listen(DefaultWorker worker, InetSocketAddress address, ListenerHandler handler);

    /// Takes over a socket that is listening, and closes it on failure.
    Listener listen(DefaultWorker worker, TcpListener socket, ListenerHandler handler) throws IOException;

    boolean hasSecret();
}
