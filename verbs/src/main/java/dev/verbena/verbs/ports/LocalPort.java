package dev.verbena.verbs.ports;

import static java.util.Comparator.comparing;

import dev.verbena.spi.AdapterSettings;
import dev.verbena.verbs.AddressPath;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/// An active port of this host, with the GIDs and the partitions that the settings allow. It has one of each at
/// least.
///
/// @param speed in Mbit/s
/// @param node its NUMA node, or -1
/// @param trafficClass for RoCE v2, unless the user sets another
public record LocalPort(
        String device,
        int number,
        long speed,
        int node,
        int trafficClass,
        List<Source> sources,
        Partitions partitions) {
    /// One of a port's GIDs.
    ///
    /// @param prefixLength how many bits the GIDs of its subnet share
    public record Source(int gidIndex, PortAddress address, int prefixLength) {}

    public boolean carries(SocketInterface socket) {
        return sources.stream().anyMatch(source -> socket.isOn(source.address));
    }

    /// Returns its GIDs, the best first: the socket's own, and then by their kind. A client uses the first.
    public List<Source> ranked(SocketInterface socket) {
        return sources.stream()
                .sorted(comparing((Source source) -> !socket.isOn(source.address))
                        .thenComparing(Source::address, PortAddress.preferring(socket.gid())))
                .toList();
    }

    /// Returns the GID from which a server answers: the socket's own, or else the nearest to the client's.
    public Optional<Source> facing(PortAddress client, SocketInterface socket) {
        return sources.stream()
                .filter(source -> source.address.canReach(client))
                .min(nearestTo(client, socket));
    }

    public static Comparator<Source> nearestTo(PortAddress client, SocketInterface socket) {
        return comparing((Source source) -> !socket.isOn(source.address))
                .thenComparingInt(source -> -source.address.commonBits(client));
    }

    public AddressPath pathTo(PortAddress peer, Source from, AdapterSettings settings) {
        if (!from.address.needsGid() && !peer.needsGid()) {
            return AddressPath.toLid(number, peer.lid()).withServiceLevel(settings.serviceLevel());
        }
        return AddressPath.toGid(number, from.gidIndex, peer.gid())
                .withLid(from.address.ethernet() ? 0 : peer.lid())
                .withServiceLevel(settings.serviceLevel())
                .withTrafficClass(settings.trafficClass().orElse(from.address.routable() ? trafficClass : 0));
    }

    @Override
    public String toString() {
        return device + " port " + number;
    }
}
