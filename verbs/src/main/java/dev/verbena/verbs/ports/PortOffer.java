package dev.verbena.verbs.ports;

import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Port;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/// What one end says of a port before any path is tried, so that the client can pair the ports of both ends.
///
/// @param systemImage the same for all functions of one adapter
/// @param prefixLength of the first address's subnet
/// @param addresses the one that it would use as a client comes first
public record PortOffer(long systemImage, int prefixLength, List<PortAddress> addresses) {
    /// As many as fit in a [Port]'s address.
    private static final int MOST_ADDRESSES = 8;

    public static PortOffer of(long systemImage, List<LocalPort.Source> ranked) {
        return new PortOffer(
                systemImage,
                ranked.getFirst().prefixLength(),
                ranked.stream()
                        .limit(MOST_ADDRESSES)
                        .map(LocalPort.Source::address)
                        .toList());
    }

    public static PortOffer decode(byte[] bytes) {
        Decoder in = new Decoder(bytes);
        return new PortOffer(
                in.int64(),
                in.int8(),
                IntStream.range(0, in.int8())
                        .mapToObj(_ -> PortAddress.decode(in))
                        .toList());
    }

    public byte[] encode() {
        Encoder out = new Encoder().int64(systemImage).int8(prefixLength).int8(addresses.size());
        addresses.forEach(address -> address.encode(out));
        return out.toBytes();
    }

    /// Judges the path from this client's port to a server's.
    public Port.Reach reach(PortOffer server) {
        PortAddress own = addresses.getFirst();
        return server.addresses.stream()
                .filter(own::canReach)
                .map(peer -> sharesSubnet(own, peer) ? Port.Reach.SAME_SUBNET : Port.Reach.ROUTED)
                .max(Comparator.naturalOrder())
                .orElse(Port.Reach.NEVER);
    }

    /// All link-local addresses have one prefix, which therefore tells nothing.
    private boolean sharesSubnet(PortAddress own, PortAddress peer) {
        return !own.ethernet() || (!own.gid().isLinkLocal() && own.commonBits(peer) >= prefixLength);
    }
}
