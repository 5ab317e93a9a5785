package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Port;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// One end of an RC connection's path: picks a port, and connects a queue pair to the peer's.
///
/// The server waits for the client's address before it picks its own port.
public final class RcPath {
    private static final int MOST_READS = 16;

    /// 0.16 ms, which is how long a sender waits when the peer's shared receive queue is dry.
    private static final int NOT_READY_TIMER = 8;

    /// 1.07 s for each of 8 tries, which outlasts a congested fabric or a link that flaps.
    private static final int ACK_TIMEOUT = 18;

    private final AdapterList adapterList;
    private final LinkOwner owner;
    private final @Nullable Port port;

    private @Nullable LocalPort localPort;
    private @Nullable Adapter adapter;

    public RcPath(AdapterList adapterList, LinkOwner owner, @Nullable Port port) {
        this.adapterList = adapterList;
        this.owner = owner;
        this.port = port;
        if (owner.isInitiator()) {
            localPort = LocalPort.forClient(candidates(), owner.localAddress().getAddress()).stream()
                    .findFirst()
                    .orElseThrow(() -> unreachable("no port is active; check the cable and `ip link`"));
        }
    }

    public static TransportException unreachable(String reason) {
        return new TransportException(TransportException.Kind.NO_TRANSPORT, reason);
    }

    /// Settles on a port for a peer, among the adapters that suit it, and returns false if there is none.
    public boolean face(PortAddress peer, Predicate<Adapter> suitable) {
        if (localPort == null) {
            List<LocalPort> localPorts = candidates().stream()
                    .filter(each -> suitable.test(adapterList.adapterOf(each)))
                    .toList();
            localPort = LocalPort.forServer(localPorts, owner.localAddress().getAddress(), peer)
                    .orElse(null);
        }
        return localPort != null && suitable.test(adapter());
    }

    public Adapter adapter() {
        if (adapter == null) {
            adapter = adapterList.adapterOf(localPort());
        }
        return adapter;
    }

    public int port() {
        return localPort().port();
    }

    public PortAddress portAddress() {
        return localPort().portAddress();
    }

    /// Returns how many of the peer's reads this end serves at once.
    public int incomingReads() {
        return Math.min(MOST_READS, adapter().limits.maxIncomingReads());
    }

    /// Takes a queue pair from `INIT` to `READY_TO_SEND`.
    public void connect(
            QueuePair pair, int ownSequence, PortAddress peer, int peerNumber, int peerSequence, int peerReads) {
        pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .path(localPort().pathTo(peer))
                .mtu(Math.min(portAddress().mtu(), peer.mtu()))
                .peerNumber(peerNumber)
                .receiveSequence(peerSequence)
                .incomingReads(incomingReads())
                .notReadyTimer(NOT_READY_TIMER));
        pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                .sendSequence(ownSequence)
                .outgoingReads(Math.min(peerReads, adapter().limits.maxOutgoingReads()))
                .ackTimeout(ACK_TIMEOUT)
                .retries(7)
                .notReadyRetries(7));
    }

    private List<LocalPort> candidates() {
        return adapterList.localPorts().stream()
                .filter(each -> port == null || (each.device().equals(port.device()) && each.port() == port.number()))
                .toList();
    }

    private LocalPort localPort() {
        return requireNonNull(localPort);
    }
}
