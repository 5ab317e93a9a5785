package dev.verbena.ofi.transport;

import dev.verbena.ofi.Address;
import dev.verbena.ofi.Event;
import dev.verbena.ofi.EventQueue;
import dev.verbena.ofi.MsgEndpoint;
import dev.verbena.ofi.OfiEndpoint;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.PassiveEndpoint;
import dev.verbena.ofi.Waiting;
import dev.verbena.spi.Decoder;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// One port's event queue and listener. It is polled only while a link is connecting: after that, the
/// socket and the failing receives tell all that its events would.
final class Connector {
    final EventQueue events;

    private final OfiTransport.LocalInterface localInterface;
    private final Map<Long, MsgLinkEndpoint> expected = new HashMap<>();
    private final Map<OfiEndpoint, MsgLinkEndpoint> connecting = new HashMap<>();
    private @Nullable PassiveEndpoint listener;

    Connector(OfiTransport.LocalInterface localInterface) {
        this.localInterface = localInterface;
        events = localInterface.fabric().openEventQueue(Waiting.POLL);
    }

    Address listen() {
        if (listener == null) {
            listener = localInterface.fabric().listen(localInterface.info(), events);
        }
        return listener.localAddress();
    }

    /// Gives an endpoint the one request that carries its token.
    void expect(long token, MsgLinkEndpoint linkEndpoint) {
        expected.put(token, linkEndpoint);
    }

    void await(MsgEndpoint endpoint, MsgLinkEndpoint linkEndpoint) {
        connecting.put(endpoint, linkEndpoint);
    }

    void forget(long token, MsgLinkEndpoint linkEndpoint) {
        expected.remove(token, linkEndpoint);
        connecting.remove(linkEndpoint.endpoint());
    }

    boolean isBusy() {
        return !expected.isEmpty() || !connecting.isEmpty();
    }

    int poll() {
        Event event;
        try {
            event = events.poll();
        } catch (OfiException stray) {
            // A stranger on the listener's port must not fail the links that are already up.
            System.getLogger(Connector.class.getName()).log(System.Logger.Level.DEBUG, "a connection failed", stray);
            return 0;
        }
        MsgLinkEndpoint linkEndpoint = switch (event) {
            case null -> null;
            case Event.OfEndpoint news -> connecting.remove(news.endpoint());
            case Event.ConnectionRequest request ->
                request.privateData().length < Long.BYTES
                        ? null
                        : expected.remove(new Decoder(request.privateData()).int64());
        };
        if (event != null && linkEndpoint != null) {
            linkEndpoint.onEvent(event);
        } else if (event instanceof Event.ConnectionRequest stranger) {
            stranger.reject(new byte[0]);
        }
        return event == null ? 0 : 1;
    }

    void close() {
        events.close();
    }
}
