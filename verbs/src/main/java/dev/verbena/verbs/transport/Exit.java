package dev.verbena.verbs.transport;

import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.Gid;
import dev.verbena.verbs.GidEntry;
import dev.verbena.verbs.PortAttributes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/// A way out of this host: an active port, and on RoCE one of its GIDs.
record Exit(String device, int port, int gidIndex, Station station) {
    static List<Exit> of(Adapter adapter) {
        List<Exit> exits = new ArrayList<>();
        for (int number = 1; number <= adapter.limits.portCount(); number++) {
            PortAttributes port = adapter.device.port(number);
            if (!port.isActive()) {
                continue;
            }
            for (GidEntry entry : adapter.device.gids(number)) {
                if (port.isEthernet() || entry.index() == 0) {
                    exits.add(new Exit(adapter.name(), number, entry.index(), Station.of(port, entry)));
                }
            }
        }
        return exits;
    }

    /// Returns what a client tries in turn: the socket's own port if it has one, and otherwise every port,
    /// each with its best GID.
    static List<Exit> forClient(List<Exit> exits, InetAddress socket) {
        Gid own = Gid.of(socket);
        Map<String, Exit> best = new LinkedHashMap<>();
        List<Exit> onInterface =
                exits.stream().filter(exit -> exit.isInterfaceOf(socket)).toList();
        (onInterface.isEmpty() ? exits : onInterface)
                .stream()
                        .sorted(Comparator.comparing(Exit::station, Station.preferring(own)))
                        .forEach(exit -> best.putIfAbsent(exit.device + "/" + exit.port, exit));
        return List.copyOf(best.values());
    }

    /// Returns the server's exit for a client: the socket's own, or else the one with the nearest address.
    static Optional<Exit> forServer(List<Exit> exits, InetAddress socket, Station client) {
        return exits.stream()
                .filter(exit -> exit.station.canReach(client))
                .min(Comparator.comparing((Exit exit) -> !exit.isInterfaceOf(socket))
                        .thenComparingInt(exit -> -exit.station.commonBits(client)));
    }

    AddressPath pathTo(Station peer) {
        if (station.ethernet()) {
            return AddressPath.toGid(port, gidIndex, peer.gid());
        }
        return AddressPath.toLid(port, peer.lid());
    }

    /// On InfiniBand, an IPoIB interface's hardware address ends with its port's GID.
    private boolean isInterfaceOf(InetAddress socket) {
        if (station.ethernet()) {
            return station.gid().equals(Gid.of(socket));
        }
        try {
            NetworkInterface found = NetworkInterface.getByInetAddress(socket);
            return found != null
                    && Files.readString(Path.of("/sys/class/net", found.getName(), "address"))
                            .strip()
                            .replace(":", "")
                            .endsWith(HexFormat.of().toHexDigits(station.gid().low()));
        } catch (IOException unknown) {
            return false;
        }
    }
}
