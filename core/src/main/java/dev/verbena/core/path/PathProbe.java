package dev.verbena.core.path;

import dev.verbena.TransportException;
import dev.verbena.spi.Port;
import dev.verbena.spi.Transport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Tells `verbena check` of the ports at both ends of one connection, and can hold the connection to one pair.
///
/// Users have no such option, since the pair then carries atomics whether or not it has the ports for them.
public final class PathProbe {
    /// As the argument of a PORTS frame, asks the server also why its other ports are of no use.
    public static final int ASKS_FOR_PROBLEMS = 1;

    /// What one end has for a transport.
    ///
    /// @param names of the ports that are up, as the setting `device` takes them
    /// @param problems why each of the others is of no use
    public record Ports(List<String> names, List<String> problems) {
        Ports(PortList list, List<String> problems) {
            this(list.ports().stream().map(Port::name).sorted().toList(), problems);
        }
    }

    /// What the handshake has found.
    public record Ends(Ports own, Ports peer) {}

    private final @Nullable String ownPort;
    private final @Nullable String peerPort;
    private volatile @Nullable Ends ends;

    /// Takes the names of a pair of ports, or nulls to leave the choice to the handshake.
    public PathProbe(@Nullable String ownPort, @Nullable String peerPort) {
        this.ownPort = ownPort;
        this.peerPort = peerPort;
    }

    /// Returns null unless both ends had a port for the connection's transport.
    public @Nullable Ends ends() {
        return ends;
    }

    public PathPlan plan(Transport transport, PortList own, PortList peer, List<String> peerProblems) {
        ends = new Ends(new Ports(own, transport.portProblems()), new Ports(peer, peerProblems));
        return ownPort == null || peerPort == null
                ? new PathPlan(transport, own, peer)
                : new PathPlan(
                        transport, own, peer, placeOf(ownPort, own, ""), placeOf(peerPort, peer, "on the server, "));
    }

    private static int placeOf(String name, PortList list, String where) {
        int place = list.ports().stream().map(Port::name).toList().indexOf(name);
        if (place < 0) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    where + name + " is no longer up; check its cable and its switch");
        }
        return place;
    }
}
