package dev.verbena.examples.pingpong;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.verbena.ofi.Address;
import dev.verbena.ofi.AddressVector;
import dev.verbena.ofi.Capability;
import dev.verbena.ofi.Completion;
import dev.verbena.ofi.CompletionQueue;
import dev.verbena.ofi.Domain;
import dev.verbena.ofi.EndpointType;
import dev.verbena.ofi.Event;
import dev.verbena.ofi.EventQueue;
import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.Hints;
import dev.verbena.ofi.Libfabric;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.MsgEndpoint;
import dev.verbena.ofi.OfiEndpoint;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.OfiFabric;
import dev.verbena.ofi.Peer;
import dev.verbena.ofi.RdmEndpoint;
import dev.verbena.ofi.Waiting;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// Blocking messages over an RDM or a MSG endpoint.
final class Channel implements AutoCloseable {
    private static final long TAG = 1234;
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final byte[] NO_DATA = {};

    private final boolean tagged;
    private final OfiFabric fabric;
    private final Domain domain;
    private final CompletionQueue queue;
    private final MemoryRegion outgoing;
    private final MemoryRegion incoming;
    private final OfiEndpoint endpoint;
    private @Nullable Peer peer;
    private boolean sending;
    private long receivedLength = -1;

    Channel(Control control, String provider, EndpointType type, boolean tagged, int largest) throws IOException {
        this.tagged = tagged;
        Hints hints = new Hints()
                .provider(provider)
                .endpointType(type)
                .capabilities(tagged ? Capability.TAGGED : Capability.MESSAGES);
        Address server = control.isClient() ? control.receiveName() : null;
        if (server != null) {
            hints.destination(server);
        } else if (!provider.equals("shm")) {
            hints.source(control.localHost(), "0");
        }
        FabricInfo info = Libfabric.discover(hints).stream()
                .findFirst()
                .orElseThrow(
                        () -> new IOException("libfabric has no " + type + " provider " + provider + " that fits"));

        fabric = OfiFabric.open(info);
        domain = fabric.openDomain(info);
        queue = domain.openCompletionQueue(16, Waiting.BLOCK);
        outgoing = domain.allocate(largest);
        incoming = domain.allocate(largest);
        if (type == EndpointType.RDM) {
            AddressVector peers = domain.openAddressVector(queue);
            endpoint = domain.openRdmEndpoint(info, peers);
            control.sendName(endpoint.localAddress());
            peer = peers.insert(server != null ? server : control.receiveName());
        } else {
            endpoint = connect(control, info, server, fabric, domain, queue);
        }
        outgoing.bind(endpoint);
        incoming.bind(endpoint);
        postReceive();
    }

    void send(byte[] message) throws IOException {
        outgoing.segment().copyFrom(MemorySegment.ofArray(message));
        until(() -> switch (endpoint) {
            case MsgEndpoint msg -> msg.send(outgoing, 0, message.length, 0);
            case RdmEndpoint rdm
            when tagged -> rdm.sendTagged(requireNonNull(peer), outgoing, 0, message.length, TAG, 0);
            case RdmEndpoint rdm -> rdm.send(requireNonNull(peer), outgoing, 0, message.length, 0);
        });
        sending = true;
        until(() -> !sending);
    }

    byte[] receive() throws IOException {
        until(() -> receivedLength >= 0);
        byte[] message = incoming.segment().asSlice(0, receivedLength).toArray(JAVA_BYTE);
        receivedLength = -1;
        if (!new String(message, US_ASCII).equals("fin\0")) {
            postReceive();
        }
        return message;
    }

    /// Closing the fabric closes all that was opened on it.
    @Override
    public void close() {
        fabric.close();
    }

    private static MsgEndpoint connect(
            Control control,
            FabricInfo info,
            @Nullable Address server,
            OfiFabric fabric,
            Domain domain,
            CompletionQueue queue)
            throws IOException {
        EventQueue events = fabric.openEventQueue(Waiting.BLOCK);
        if (server != null) {
            domain.openMsgEndpoint(info, queue, events).connect(server, NO_DATA);
        } else {
            control.sendName(fabric.listen(info, events).localAddress());
        }
        while (true) {
            switch (events.await(PATIENCE)) {
                case Event.ConnectionRequest request ->
                    domain.openMsgEndpoint(request, queue, events).accept(NO_DATA);
                case Event.Connected connected -> {
                    return connected.endpoint();
                }
                case Event.Failed failed -> throw failed.cause();
                case null, default -> throw new IOException("the peer did not connect");
            }
        }
    }

    private void postReceive() throws IOException {
        until(() -> (tagged && endpoint instanceof RdmEndpoint rdm)
                ? rdm.receiveTagged(incoming, 0, incoming.size(), TAG, 0, 0)
                : endpoint.receive(incoming, 0, incoming.size(), 0));
    }

    private void until(BooleanSupplier done) throws IOException {
        for (long start = System.nanoTime(); !done.getAsBoolean(); ) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IOException("the peer has stopped");
            }
            queue.await(Duration.ofMillis(1), this::onCompletion);
        }
    }

    private void onCompletion(Completion completion) {
        OfiException failure = completion.failure();
        if (failure != null) {
            throw failure;
        }
        if (completion.kind() == Completion.Kind.SEND) {
            sending = false;
        } else {
            receivedLength = completion.length();
        }
    }
}
