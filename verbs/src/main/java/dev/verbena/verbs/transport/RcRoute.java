package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.spi.LinkOwner;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// One end of an RC connection's path: picks a port, and connects a queue pair to the peer's.
///
/// The server waits for the client's address before it picks its own port.
public final class RcRoute {
    private static final int MOST_READS = 16;

    /// 0.64 ms. Credits make it all but unused.
    private static final int NOT_READY_TIMER = 12;

    /// 1.07 s for each of 8 tries, which outlasts a congested fabric or a link that flaps.
    private static final int ACK_TIMEOUT = 18;

    private final Inventory inventory;
    private final LinkOwner owner;
    private final boolean hasAlternative;
    private @Nullable Exit exit;
    private @Nullable Adapter adapter;

    public RcRoute(Inventory inventory, LinkOwner owner) {
        this.inventory = inventory;
        this.owner = owner;
        List<Exit> exits = owner.isInitiator()
                ? Exit.forClient(inventory.exits(), owner.localAddress().getAddress())
                : List.of();
        hasAlternative = owner.earlierAttempts() + 1 < exits.size();
        if (owner.isInitiator() && owner.earlierAttempts() >= exits.size()) {
            throw unreachable("no port is active; check the cable and `ip link`");
        }
        exit = owner.isInitiator() ? exits.get(owner.earlierAttempts()) : null;
    }

    public static TransportException unreachable(String reason) {
        return new TransportException(TransportException.Kind.NO_TRANSPORT, reason);
    }

    public boolean hasAlternative() {
        return hasAlternative;
    }

    /// Settles on a port for a peer, among the adapters that suit it, and returns false if there is none.
    public boolean face(Station peer, Predicate<Adapter> suitable) {
        if (exit == null) {
            List<Exit> exits = inventory.exits().stream()
                    .filter(each -> suitable.test(inventory.adapterOf(each)))
                    .toList();
            exit = Exit.forServer(exits, owner.localAddress().getAddress(), peer)
                    .orElse(null);
        }
        return exit != null && suitable.test(adapter());
    }

    public Adapter adapter() {
        if (adapter == null) {
            adapter = inventory.adapterOf(exit());
        }
        return adapter;
    }

    public int port() {
        return exit().port();
    }

    public Station station() {
        return exit().station();
    }

    /// Returns how many of the peer's reads this end serves at once.
    public int incomingReads() {
        return Math.min(MOST_READS, adapter().limits.maxIncomingReads());
    }

    /// Takes a queue pair from `INIT` to `READY_TO_SEND`.
    public void connect(
            QueuePair pair, int ownSequence, Station peer, int peerNumber, int peerSequence, int peerReads) {
        pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .path(exit().pathTo(peer))
                .mtu(Math.min(station().mtu(), peer.mtu()))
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

    private Exit exit() {
        return requireNonNull(exit);
    }
}
