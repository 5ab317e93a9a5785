package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.ofi.Address;
import dev.verbena.ofi.Event;
import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.Hints;
import dev.verbena.ofi.Libfabric;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.MsgEndpoint;
import dev.verbena.ofi.OfiEndpoint;
import dev.verbena.ofi.RemoteBuffer;
import dev.verbena.spi.Encoder;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// A connected endpoint. The side that made the TCP connection connects, and the other accepts.
final class MsgPipe extends Pipe {
    private final OfiLink link;
    private final Port port;
    private final Connector connector;
    private final boolean initiator;
    private @Nullable MsgEndpoint endpoint;
    private long token;

    MsgPipe(OfiLink link, Port port, boolean initiator) {
        this.link = link;
        this.port = port;
        this.initiator = initiator;
        connector = port.connector();
    }

    @Override
    @Nullable
    Address address() {
        return initiator ? null : connector.listen();
    }

    @Override
    void start(@Nullable Address peer, long secret) {
        token = secret;
        if (!initiator) {
            connector.expect(token, this);
            return;
        }
        Address listener = require(peer);
        Hints hints = port.transport.hints().destination(listener);
        port.site.info().source().ifPresent(hints::source);
        FabricInfo route = Libfabric.discover(hints).stream()
                .filter(info -> info.domainName().equals(port.site.info().domainName()))
                .findFirst()
                .orElseThrow(() -> new TransportException(
                        TransportException.Kind.NO_TRANSPORT, port.site.info() + " has no route to " + listener));
        opened(port.site.device().domain.openMsgEndpoint(route, port.queue, connector.events))
                .connect(listener, new Encoder().int64(token).toBytes());
    }

    void onEvent(Event event) {
        try {
            switch (event) {
                case Event.ConnectionRequest request ->
                    opened(port.site.device().domain.openMsgEndpoint(request, port.queue, connector.events))
                            .accept(new byte[0]);
                case Event.Connected _ -> link.connected();
                case Event.Failed failed -> link.fail(failed.cause());
                case Event.Disconnected _ ->
                    link.fail(
                            new TransportException(TransportException.Kind.DEVICE, "the peer's provider disconnected"));
            }
        } catch (RuntimeException e) {
            link.fail(e);
        }
    }

    @Override
    @Nullable
    OfiEndpoint endpoint() {
        return endpoint;
    }

    @Override
    boolean inject(MemorySegment source, int length) {
        return requireNonNull(endpoint).inject(source, 0, length);
    }

    @Override
    boolean send(MemoryRegion region, long offset, long length, long id) {
        return requireNonNull(endpoint).send(region, offset, length, id);
    }

    @Override
    boolean read(MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long id) {
        return requireNonNull(endpoint).read(region, offset, length, remote, remoteOffset, id);
    }

    @Override
    boolean write(MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long id) {
        return requireNonNull(endpoint).writeDelivered(region, offset, length, remote, remoteOffset, id);
    }

    @Override
    void close() {
        connector.forget(token, this);
        if (endpoint != null) {
            endpoint.close();
        }
    }

    private MsgEndpoint opened(MsgEndpoint made) {
        endpoint = made;
        connector.await(made, this);
        link.endpointOpened();
        return made;
    }
}
