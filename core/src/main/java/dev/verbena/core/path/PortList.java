package dev.verbena.core.path;

import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Port;
import java.util.List;
import java.util.stream.Stream;

/// The ports that one end has for one connection over one transport, the preferred one first.
///
/// @param listed whether the user named several devices, and so wants a rail on every port
/// @param equallyGood how many of the first ports are as good as each other
/// @param home the port through which all of this end's peers should send their atomics, since two devices do not
///     make theirs atomic against each other
/// @param turn counts this end's connections, so that they can take turns among ports
public record PortList(List<Port> ports, boolean listed, int equallyGood, int home, int turn) {
    public static final int MOST_PORTS = 32;

    public static PortList decode(Decoder in) {
        boolean listed = in.int8() != 0;
        int equallyGood = in.int8();
        int home = in.int8();
        int turn = in.int16();
        int count = in.int8();
        if (count > MOST_PORTS || home >= count || equallyGood < 1 || equallyGood > count) {
            throw Frames.violation("a list of ports that makes no sense");
        }
        List<Port> ports = Stream.generate(
                        () -> new Port(in.text(), in.int8(), 0, 0, false, in.int8() != 0, in.bytes()))
                .limit(count)
                .toList();
        return new PortList(ports, listed, equallyGood, home, turn);
    }

    public void encode(Encoder out) {
        out.int8(listed ? 1 : 0).int8(equallyGood).int8(home).int16(turn).int8(ports.size());
        ports.forEach(port -> out.text(port.device())
                .int8(port.number())
                .int8(port.hasAtomics() ? 1 : 0)
                .bytes(port.address()));
    }
}
