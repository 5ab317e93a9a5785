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

/// Starts sessions. Misuse throws, and every other failure reaches the handler's `onClosed`.
public final class EndpointFactory {
    private EndpointFactory() {}

    public static Endpoint connect(
            DefaultWorker loop, InetSocketAddress address, DefaultEndpointOptions options, EndpointHandler handler) {
        loop.fabric.transports.requireKnown(options.transports());
        Session session = new Session(loop, address, options, handler, true);
        try {
            if (address.isUnresolved()) {
                throw Failures.unknownHost();
            }
            session.admit(Kind.RESOURCE);
            session.begin(
                    loop.poller.connect(address, options.localAddress()),
                    false,
                    socket -> new ClientHandshake(session, socket));
        } catch (BindException e) {
            session.fail(new TransportException(
                    Kind.RESOURCE, e.getMessage() + "; choose a free port on one of this host's addresses", e));
        } catch (IOException e) {
            session.fail(PeerSocket.unreachable(e));
        } catch (RuntimeException e) {
            session.fail(e);
        }
        return session.endpoint;
    }

    public static Endpoint accept(
            DefaultWorker loop,
            PendingConnectionRequest request,
            DefaultEndpointOptions options,
            EndpointHandler handler) {
        loop.fabric.transports.requireKnown(options.transports());
        if (!Objects.equals(request.secret(), loop.fabric.admission.secret)) {
            throw new IllegalArgumentException("the listener's fabric has another secret; give both fabrics the same");
        }
        TcpSocket claimed = request.claim();
        Session session = new Session(loop, request.remoteAddress(), options, handler, false);
        try {
            if (claimed == null) {
                throw new TransportException(Kind.TIMED_OUT, "the request expired before it was accepted");
            }
            session.begin(claimed, request.wasChallenged(), socket -> {
                session.admit(Kind.REJECTED);
                return new ServerHandshake(session, socket, request.hello(), request.ourProof());
            });
        } catch (IOException e) {
            session.fail(new TransportException(Kind.RESOURCE, Failures.reason(e), e));
        } catch (RuntimeException e) {
            session.fail(e);
        }
        return session.endpoint;
    }
}
