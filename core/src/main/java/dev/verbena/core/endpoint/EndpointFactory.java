package dev.verbena.core.endpoint;

import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.handshake.ClientHandshake;
import dev.verbena.core.handshake.PendingConnectionRequest;
import dev.verbena.core.handshake.ServerHandshake;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.worker.DefaultWorker;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.util.Objects;

/// Starts endpoints. Misuse throws, and every other failure reaches the handler's `onClosed`.
public final class EndpointFactory {
    private EndpointFactory() {}

    public static Endpoint connect(
            DefaultWorker worker, InetSocketAddress address, DefaultEndpointOptions options, EndpointHandler handler) {
        worker.fabric.transports.requireKnown(options.transports());
        DefaultEndpoint endpoint = new DefaultEndpoint(worker, address, handler, true);
        try {
            if (address.isUnresolved()) {
                throw Failures.unknownHost();
            }
            endpoint.admit(Kind.RESOURCE);
            endpoint.links.begin(
                    worker.poller.connect(address, options.localAddress()),
                    false,
                    () -> new ClientHandshake(worker, endpoint.links, options));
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

    public static Endpoint accept(
            DefaultWorker worker,
            PendingConnectionRequest request,
            DefaultEndpointOptions options,
            EndpointHandler handler) {
        worker.fabric.transports.requireKnown(options.transports());
        if (!Objects.equals(request.secret(), worker.fabric.admission.secret)) {
            throw new IllegalArgumentException("the listener's fabric has another secret; give both fabrics the same");
        }
        TcpSocket claimed = request.claim();
        DefaultEndpoint endpoint = new DefaultEndpoint(worker, request.remoteAddress(), handler, false);
        try {
            if (claimed == null) {
                throw new TransportException(Kind.TIMED_OUT, "the request expired before it was accepted");
            }
            endpoint.links.begin(claimed, request.wasChallenged(), () -> {
                endpoint.admit(Kind.REJECTED);
                return new ServerHandshake(worker, endpoint.links, options, request);
            });
        } catch (IOException e) {
            endpoint.fail(new TransportException(Kind.RESOURCE, Failures.reason(e), e));
        } catch (Throwable thrown) {
            endpoint.fail(thrown);
        }
        return endpoint;
    }
}
