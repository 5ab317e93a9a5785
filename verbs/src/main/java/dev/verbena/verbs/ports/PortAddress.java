package dev.verbena.verbs.ports;

import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.verbs.Gid;
import dev.verbena.verbs.GidEntry;
import dev.verbena.verbs.PortAttributes;
import java.util.Comparator;

/// A port's address, as the two ends tell it to each other.
///
/// @param routable whether the GID is RoCE v2's
/// @param needsGid whether the port takes only paths with a GID
public record PortAddress(
        boolean ethernet, boolean routable, boolean needsGid, Gid gid, int lid, int mtu, long maxMessageSize) {
    static PortAddress of(PortAttributes port, GidEntry entry, int mtu) {
        return new PortAddress(
                port.isEthernet(),
                entry.type() == GidEntry.Type.ROCE_V2,
                port.needsGid(),
                entry.gid(),
                port.lid(),
                mtu,
                port.maxMessageSize());
    }

    public static PortAddress decode(Decoder in) {
        int flags = in.int8();
        return new PortAddress(
                (flags & 1) != 0,
                (flags & 2) != 0,
                (flags & 4) != 0,
                new Gid(in.int64(), in.int64()),
                in.int16(),
                in.int16(),
                in.int64());
    }

    /// Orders addresses, the best first: InfiniBand, then RoCE v2, with a global address of the socket's family.
    static Comparator<PortAddress> preferring(Gid socket) {
        return Comparator.comparing(PortAddress::ethernet)
                .thenComparing(portAddress -> portAddress.ethernet && !portAddress.routable)
                .thenComparing(portAddress -> portAddress.gid.isLinkLocal())
                .thenComparing(portAddress -> portAddress.gid.isIpv4() != socket.isIpv4());
    }

    public Encoder encode(Encoder out) {
        return out.int8((ethernet ? 1 : 0) | (routable ? 2 : 0) | (needsGid ? 4 : 0))
                .int64(gid.high())
                .int64(gid.low())
                .int16(lid)
                .int16(mtu)
                .int64(maxMessageSize);
    }

    /// Returns whether packets could pass at all. Only a first exchange shows that they do.
    boolean canReach(PortAddress peer) {
        if (!ethernet || !peer.ethernet) {
            return ethernet == peer.ethernet && gid.high() == peer.gid.high();
        }
        return routable == peer.routable
                && gid.isIpv4() == peer.gid.isIpv4()
                && gid.isLinkLocal() == peer.gid.isLinkLocal();
    }

    /// Returns how long a prefix two GIDs share.
    int commonBits(PortAddress peer) {
        int high = Long.numberOfLeadingZeros(gid.high() ^ peer.gid.high());
        return high < Long.SIZE ? high : high + Long.numberOfLeadingZeros(gid.low() ^ peer.gid.low());
    }

    @Override
    public String toString() {
        return (ethernet ? routable ? "RoCE v2 " : "RoCE v1 " : "InfiniBand ") + gid;
    }
}
