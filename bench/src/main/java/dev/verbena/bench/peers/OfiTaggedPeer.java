package dev.verbena.bench.peers;

import dev.verbena.ofi.Address;
import dev.verbena.ofi.AddressVector;
import dev.verbena.ofi.Capability;
import dev.verbena.ofi.Completion;
import dev.verbena.ofi.CompletionHandler;
import dev.verbena.ofi.CompletionQueue;
import dev.verbena.ofi.Domain;
import dev.verbena.ofi.EndpointType;
import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.Hints;
import dev.verbena.ofi.Libfabric;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.OfiFabric;
import dev.verbena.ofi.Peer;
import dev.verbena.ofi.RdmEndpoint;
import dev.verbena.ofi.Waiting;
import java.io.IOException;
import java.util.HexFormat;

/// A tagged ping-pong through the `ofi` API, step for step as in C.
final class OfiTaggedPeer extends JavaPeer implements CompletionHandler {
    private static final long TAG = 7;

    private final boolean client;
    private final int size;
    private final boolean injecting;
    private final CompletionQueue queue;
    private final RdmEndpoint endpoint;
    private final MemoryRegion outgoing;
    private final MemoryRegion incoming;
    private final Peer peer;
    private long received;
    private long sendsPending;

    OfiTaggedPeer(boolean client, String provider, int size) throws IOException {
        this.client = client;
        this.size = size;
        Hints hints =
                new Hints().provider(provider).endpointType(EndpointType.RDM).capabilities(Capability.TAGGED);
        FabricInfo info = Libfabric.discover(provider.equals("shm") ? hints : hints.source("127.0.0.1", null))
                .getFirst();
        injecting = size <= info.injectSize();
        Domain domain = OfiFabric.open(info).openDomain(info);
        queue = domain.openCompletionQueue(64, Waiting.POLL);
        AddressVector peers = domain.openAddressVector(queue);
        endpoint = domain.openRdmEndpoint(info, peers);
        outgoing = domain.allocate(size);
        incoming = domain.allocate(size);
        outgoing.segment().fill((byte) 1);
        tell(HexFormat.of().formatHex(endpoint.localAddress().bytes()));
        peer = peers.insert(Address.of(info.addressFormat(), HexFormat.of().parseHex(IN.readLine())));
        postReceive();
        postReceive();
    }

    @Override
    void run(long operations) {
        for (long target = received + 1, last = received + operations; target <= last; target++) {
            roundTrip(target);
        }
        while (sendsPending > 0) {
            queue.poll(this);
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        OfiException failure = completion.failure();
        if (failure != null) {
            throw failure;
        }
        if (completion.kind() == Completion.Kind.RECEIVE) {
            received++;
        } else {
            sendsPending--;
        }
    }

    private void roundTrip(long target) {
        while (!client && received < target) {
            queue.poll(this);
        }
        while (!(injecting
                ? endpoint.injectTagged(peer, outgoing.segment(), 0, size, TAG)
                : endpoint.sendTagged(peer, outgoing, 0, size, TAG, 0))) {
            queue.poll(this);
        }
        sendsPending += injecting ? 0 : 1;
        postReceive();
        while (client && received < target) {
            queue.poll(this);
        }
    }

    private void postReceive() {
        while (!endpoint.receiveTagged(incoming, 0, size, TAG, 0, 0)) {
            queue.poll(this);
        }
    }
}
