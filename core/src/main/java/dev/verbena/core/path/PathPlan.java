package dev.verbena.core.path;

import dev.verbena.spi.Port;
import dev.verbena.spi.Transport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/// The pairs of ports that a client tries for one transport, in order. Each port that may reach the other end is in
/// at least one.
public final class PathPlan {
    /// Why a pair is tried.
    public enum Need {
        /// It is a rail that the user asked for, or has one end's port for atomics. It is waited for.
        ESSENTIAL,
        /// It would spread the load. It is tried at once, but not waited for.
        PREFERRED,
        /// It is tried only if the others are slow.
        SPARE
    }

    /// A port of the client's and one of the server's, by their places in the lists.
    public record Pair(int own, int peer, Need need) {}

    public final PortList own;
    public final PortList peer;
    private final Transport transport;
    private final List<Pair> pairs = new ArrayList<>();

    public PathPlan(Transport transport, PortList own, PortList peer) {
        this.transport = transport;
        this.own = own;
        this.peer = peer;
        if (hasRails()) {
            coverAll(own.listed(), peer.listed(), Need.ESSENTIAL);
        } else {
            planOnePath();
        }
        coverAll(true, true, Need.SPARE);
    }

    /// Plans one pair alone, or none if its ports cannot reach each other.
    PathPlan(Transport transport, PortList own, PortList peer, int ownPort, int peerPort) {
        this.transport = transport;
        this.own = own;
        this.peer = peer;
        if (reach(ownPort, peerPort) != Port.Reach.NEVER) {
            pairs.add(new Pair(ownPort, peerPort, Need.ESSENTIAL));
        }
    }

    public boolean hasRails() {
        return own.listed() || peer.listed();
    }

    public List<Pair> pairs() {
        return pairs;
    }

    public String describe(Pair pair) {
        return own.ports().get(pair.own).name() + " to "
                + peer.ports().get(pair.peer).name();
    }

    private void planOnePath() {
        coverOwn(0, Need.PREFERRED);
        if (!own.ports().get(own.home()).hasAtomics()
                || !peer.ports().get(peer.home()).hasAtomics()) {
            return;
        }
        boolean ownCovered = uses(Pair::own, own.home()) > 0;
        boolean peerCovered = uses(Pair::peer, peer.home()) > 0;
        if (ownCovered && peerCovered) {
            pairs.set(0, new Pair(own.home(), peer.home(), Need.ESSENTIAL));
        } else if (reach(own.home(), peer.home()).compareTo(bestReach()) >= 0) {
            pairs.add(new Pair(own.home(), peer.home(), Need.ESSENTIAL));
        } else {
            coverOwn(own.home(), Need.ESSENTIAL);
            coverPeer(peer.home(), Need.ESSENTIAL);
        }
    }

    private Port.Reach bestReach() {
        return pairs.isEmpty() ? Port.Reach.ROUTED : reach(pairs.getFirst().own, pairs.getFirst().peer);
    }

    private void coverAll(boolean ours, boolean theirs, Need need) {
        IntStream.range(0, ours ? own.ports().size() : 0).forEach(port -> coverOwn(port, need));
        IntStream.range(0, theirs ? peer.ports().size() : 0).forEach(port -> coverPeer(port, need));
    }

    private void coverOwn(int port, Need need) {
        if (uses(Pair::own, port) == 0) {
            partner(peer, Pair::peer, other -> reach(port, other), need)
                    .ifPresent(other -> pairs.add(new Pair(port, other, need)));
        }
    }

    private void coverPeer(int port, Need need) {
        if (uses(Pair::peer, port) == 0) {
            partner(own, Pair::own, other -> reach(other, port), need)
                    .ifPresent(other -> pairs.add(new Pair(other, port, need)));
        }
    }

    /// A path that is meant to be used keeps to the best ports. A spare one looks for a port that is not yet tried.
    private Optional<Integer> partner(
            PortList list, ToIntFunction<Pair> side, IntFunction<Port.Reach> reach, Need need) {
        return IntStream.range(0, list.ports().size())
                .filter(port -> reach.apply(port) != Port.Reach.NEVER)
                .boxed()
                .min(Comparator.comparing((Integer port) -> reach.apply(port) != Port.Reach.SAME_SUBNET)
                        .thenComparing(port -> need != Need.SPARE && port >= list.equallyGood())
                        .thenComparingLong(port -> uses(side, port)));
    }

    private long uses(ToIntFunction<Pair> side, int port) {
        return pairs.stream().filter(pair -> side.applyAsInt(pair) == port).count();
    }

    private Port.Reach reach(int ownPort, int peerPort) {
        return transport.reach(
                own.ports().get(ownPort), peer.ports().get(peerPort).address());
    }
}
