package dev.verbena.core.endpoint;

import static java.util.Objects.requireNonNull;

import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.EndpointOptions;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.handshake.ClientHandshake;
import dev.verbena.core.handshake.DefaultListener;
import dev.verbena.core.handshake.Handshake;
import dev.verbena.core.handshake.PendingConnectionRequest;
import dev.verbena.core.handshake.Selection;
import dev.verbena.core.handshake.ServerHandshake;
import dev.verbena.core.socket.TcpListener;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.worker.Connector;
import dev.verbena.core.worker.DefaultWorker;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Starts one fabric's endpoints. Misuse throws, and every other failure reaches the handler's `onClosed`.
public final class EndpointFactory implements Connector {
    private final Selection.Source transports;
    private final EndpointLimit limit;

    public EndpointFactory(Selection.Source transports, EndpointLimit limit) {
        this.transports = transports;
        this.limit = limit;
    }

    @Override
    public Listener listen(DefaultWorker worker, InetSocketAddress address, ListenerHandler handler) {
        return DefaultListener.open(worker, address, handler, limit.secret);
    }

    @Override
    public Listener listen(DefaultWorker worker, TcpListener socket, ListenerHandler handler) throws IOException {
        return DefaultListener.open(worker, socket, handler, limit.secret);
    }

    @Override
    public boolean hasSecret() {
        return limit.secret != null;
    }

    @Override
    public Endpoint connect(DefaultWorker worker, TcpSocket socket, EndpointOptions wanted, EndpointHandler handler) {
        DefaultEndpointOptions options = checked(wanted, handler);
        DefaultEndpoint endpoint = new DefaultEndpoint(worker, socket.remoteAddress(), handler, true);
        try {
            endpoint.links.begin(socket, false, () -> {
                endpoint.admit(limit, Kind.RESOURCE);
                return new ClientHandshake(worker, endpoint.links, terms(worker, options), limit.secret);
            });
        } catch (IOException e) {
            endpoint.fail(PeerSocket.unreachable(e));
        } catch (Throwable thrown) {
            endpoint.fail(thrown);
        }
        return endpoint;
    }

    @Override
    public Endpoint connect(
            DefaultWorker worker,
            InetSocketAddress address,
            @Nullable EndpointOptions wanted,
            EndpointHandler handler) {
        requireNonNull(address, "address");
        DefaultEndpointOptions options = checked(wanted, handler);
        DefaultEndpoint endpoint = new DefaultEndpoint(worker, address, handler, true);
        try {
            if (address.isUnresolved()) {
                throw Failures.unknownHost();
            }
            endpoint.admit(limit, Kind.RESOURCE);
            endpoint.links.begin(
                    worker.poller.connect(address, options.localAddress()),
                    false,
                    () -> new ClientHandshake(worker, endpoint.links, terms(worker, options), limit.secret));
        } catch (BindException e) {
            endpoint.fail(new TransportException(
                    Kind.RESOURCE, e.getMessage() + "; choose a free port on one of this host's addresses", e));
        } catch (IOException e) {
            endpoint.fail(PeerSocket.unreachable(e));
        } catch (Throwable thrown) {
            endpoint.fail(thrown);
        }
        return endpoint;
    }

    @Override
    public Endpoint accept(
            DefaultWorker worker,
            ConnectionRequest pending,
            @Nullable EndpointOptions wanted,
            EndpointHandler handler) {
        PendingConnectionRequest request = (PendingConnectionRequest) pending;
        DefaultEndpointOptions options = checked(wanted, handler);
        if (!Objects.equals(request.secret(), limit.secret)) {
            throw new IllegalArgumentException("the listener's fabric has another secret; give both fabrics the same");
        }
        TcpSocket claimed = request.claim();
        DefaultEndpoint endpoint = new DefaultEndpoint(worker, request.remoteAddress(), handler, false);
        try {
            if (claimed == null) {
                throw new TransportException(Kind.TIMED_OUT, "the request expired before it was accepted");
            }
            endpoint.links.clientVersion = request.version();
            endpoint.links.begin(claimed, request.wasChallenged(), () -> {
                endpoint.admit(limit, Kind.REJECTED);
                return new ServerHandshake(worker, endpoint.links, terms(worker, options), request);
            });
        } catch (IOException e) {
            endpoint.fail(new TransportException(Kind.RESOURCE, Failures.reason(e), e));
        } catch (Throwable thrown) {
            endpoint.fail(thrown);
        }
        return endpoint;
    }

    private DefaultEndpointOptions checked(@Nullable EndpointOptions wanted, EndpointHandler handler) {
        requireNonNull(handler, "handler");
        DefaultEndpointOptions options = wanted == null ? DefaultEndpointOptions.NONE : (DefaultEndpointOptions) wanted;
        transports.requireKnown(options.transports());
        return options;
    }

    private Handshake.Terms terms(DefaultWorker worker, DefaultEndpointOptions options) {
        return new Handshake.Terms(
                transports.select(options.transports()),
                Objects.requireNonNullElse(options.connectTimeout(), worker.settings.connectTimeout()),
                options.probe());
    }
}
