package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.ofi.Address;
import dev.verbena.ofi.Capability;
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
final class MsgLinkEndpoint extends LinkEndpoint {
    private final OfiLink link;
    private final WorkerQueue shared;
    private final Connector connector;
    private final boolean initiator;
    private final OfiDevice device;
    private @Nullable MsgEndpoint endpoint;
    private long token;

    MsgLinkEndpoint(OfiLink link, WorkerQueue shared, boolean initiator) {
        this.link = link;
        this.shared = shared;
        this.initiator = initiator;
        connector = shared.connector();
        device = shared.localInterface.device().forEndpoint(() -> requireNonNull(endpoint));
    }

    @Override
    @Nullable
    Address address() {
        return initiator ? null : connector.listen();
    }

    @Override
    void start(@Nullable Address peer, long peerTag, long secret) {
        token = secret;
        if (!initiator) {
            connector.expect(token, this);
            return;
        }
        Address listener = require(peer);
        Hints hints = shared.transport
                .hints(shared.localInterface.info().has(Capability.DEVICE_MEMORY))
                .destination(listener);
        shared.localInterface.info().source().ifPresent(hints::source);
        FabricInfo route = Libfabric.discover(hints).stream()
                .filter(info ->
                        info.domainName().equals(shared.localInterface.info().domainName()))
                .findFirst()
                .orElseThrow(() -> new TransportException(
                        TransportException.Kind.NO_TRANSPORT,
                        shared.localInterface.info() + " has no route to " + listener));
        opened(shared.localInterface.device().domain.openMsgEndpoint(route, shared.queue, connector.events))
                .connect(listener, new Encoder().int64(token).toBytes());
    }

    void onEvent(Event event) {
        try {
            switch (event) {
                case Event.ConnectionRequest request ->
                    opened(shared.localInterface
                                    .device()
                                    .domain
                                    .openMsgEndpoint(request, shared.queue, connector.events))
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
    OfiDevice device() {
        return device;
    }

    @Override
    boolean inject(MemorySegment source, long offset, int length) {
        return requireNonNull(endpoint).inject(source, offset, length);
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
        link.released();
    }

    private MsgEndpoint opened(MsgEndpoint made) {
        endpoint = made;
        connector.await(made, this);
        link.endpointOpened();
        return made;
    }
}
