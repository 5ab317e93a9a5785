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
record LocalPort(String device, int port, int gidIndex, PortAddress portAddress) {
    static List<LocalPort> of(Adapter adapter) {
        List<LocalPort> localPorts = new ArrayList<>();
        for (int number = 1; number <= adapter.limits.portCount(); number++) {
            PortAttributes port = adapter.device.port(number);
            if (!port.isActive()) {
                continue;
            }
            for (GidEntry entry : adapter.device.gids(number)) {
                if (port.isEthernet() || entry.index() == 0) {
                    localPorts.add(new LocalPort(adapter.name(), number, entry.index(), PortAddress.of(port, entry)));
                }
            }
        }
        return localPorts;
    }

    /// Returns what a client tries in turn: the socket's own port if it has one, and otherwise every port,
    /// each with its best GID.
    static List<LocalPort> forClient(List<LocalPort> localPorts, InetAddress socket) {
        Gid own = Gid.of(socket);
        Map<String, LocalPort> best = new LinkedHashMap<>();
        List<LocalPort> onInterface = localPorts.stream()
                .filter(localPort -> localPort.isInterfaceOf(socket))
                .toList();
        (onInterface.isEmpty() ? localPorts : onInterface)
                .stream()
                        .sorted(Comparator.comparing(LocalPort::portAddress, PortAddress.preferring(own)))
                        .forEach(localPort -> best.putIfAbsent(localPort.device + "/" + localPort.port, localPort));
        return List.copyOf(best.values());
    }

    /// Returns the server's port for a client: the socket's own, or else the one with the nearest address.
    static Optional<LocalPort> forServer(List<LocalPort> localPorts, InetAddress socket, PortAddress client) {
        return localPorts.stream()
                .filter(localPort -> localPort.portAddress.canReach(client))
                .min(Comparator.comparing((LocalPort localPort) -> !localPort.isInterfaceOf(socket))
                        .thenComparingInt(localPort -> -localPort.portAddress.commonBits(client)));
    }

    AddressPath pathTo(PortAddress peer) {
        if (portAddress.ethernet()) {
            return AddressPath.toGid(port, gidIndex, peer.gid());
        }
        return AddressPath.toLid(port, peer.lid());
    }

    /// On InfiniBand, an IPoIB interface's hardware address ends with its port's GID.
    private boolean isInterfaceOf(InetAddress socket) {
        if (portAddress.ethernet()) {
            return portAddress.gid().equals(Gid.of(socket));
        }
        try {
            NetworkInterface found = NetworkInterface.getByInetAddress(socket);
            return found != null
                    && Files.readString(Path.of("/sys/class/net", found.getName(), "address"))
                            .strip()
                            .replace(":", "")
                            .endsWith(
                                    HexFormat.of().toHexDigits(portAddress.gid().low()));
        } catch (IOException unknown) {
            return false;
        }
    }
}
