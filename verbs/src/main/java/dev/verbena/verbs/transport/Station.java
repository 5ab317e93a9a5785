package dev.verbena.verbs.transport;

import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.verbs.Gid;
import dev.verbena.verbs.GidEntry;
import dev.verbena.verbs.PortAttributes;
import java.util.Comparator;

/// A port's address, as the two ends tell it to each other.
///
/// @param routable whether the GID is RoCE v2's
public record Station(boolean ethernet, boolean routable, Gid gid, int lid, int mtu, long maxMessageSize) {
    static Station of(PortAttributes port, GidEntry entry) {
        return new Station(
                port.isEthernet(),
                entry.type() == GidEntry.Type.ROCE_V2,
                entry.gid(),
                port.lid(),
                port.activeMtu(),
                port.maxMessageSize());
    }

    public static Station decode(Decoder in) {
        int flags = in.int8();
        return new Station(
                (flags & 1) != 0,
                (flags & 2) != 0,
                new Gid(in.int64(), in.int64()),
                in.int16(),
                in.int16(),
                in.int64());
    }

    /// Orders stations, the best first: InfiniBand, then RoCE v2, with a global address of the socket's family.
    static Comparator<Station> preferring(Gid socket) {
        return Comparator.comparing(Station::ethernet)
                .thenComparing(station -> station.ethernet && !station.routable)
                .thenComparing(station -> station.gid.isLinkLocal())
                .thenComparing(station -> station.gid.isIpv4() != socket.isIpv4());
    }

    public Encoder encode(Encoder out) {
        return out.int8((ethernet ? 1 : 0) | (routable ? 2 : 0))
                .int64(gid.high())
                .int64(gid.low())
                .int16(lid)
                .int16(mtu)
                .int64(maxMessageSize);
    }

    /// Returns whether packets could pass at all. Only a first exchange shows that they do.
    boolean canReach(Station peer) {
        if (!ethernet || !peer.ethernet) {
            return ethernet == peer.ethernet && gid.high() == peer.gid.high();
        }
        return routable == peer.routable
                && gid.isIpv4() == peer.gid.isIpv4()
                && gid.isLinkLocal() == peer.gid.isLinkLocal();
    }

    /// Returns how long a prefix two GIDs share.
    int commonBits(Station peer) {
        int high = Long.numberOfLeadingZeros(gid.high() ^ peer.gid.high());
        return high < Long.SIZE ? high : high + Long.numberOfLeadingZeros(gid.low() ^ peer.gid.low());
    }

    @Override
    public String toString() {
        return (ethernet ? routable ? "RoCE v2 " : "RoCE v1 " : "InfiniBand ") + gid;
    }
}
