package dev.verbena.core.path;

import dev.verbena.spi.DeviceName;
import dev.verbena.spi.Port;
import dev.verbena.spi.Transport;
import dev.verbena.spi.support.GpuDistance;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Ranks one transport's ports for each of a fabric's connections. Thread-safe.
public final class PortChooser {
    /// Ranks ports for choosing the home port, which takes the peers' atomics. It ignores distance, because that
    /// depends on the calling thread.
    private static final Comparator<Port> ON_ANY_THREAD =
            Comparator.comparing((Port port) -> !port.hasSocket()).thenComparingLong(port -> -port.speed());

    private static final Comparator<Port> BEST_FIRST = ON_ANY_THREAD.thenComparingInt(Port::distance);

    /// A GPU's traffic is several times slower once it leaves its PCI switch, so that matters more than the socket.
    private static final Comparator<Port> NEAREST_A_GPU = Comparator.comparingLong((Port port) -> -port.speed())
            .thenComparingInt(PortChooser::stepsToAGpu)
            .thenComparing(BEST_FIRST);

    public final Transport transport;
    private final List<DeviceName> named;

    /// The name of the port that takes the peers' atomics. It does not change while that port is up, so that old and
    /// new connections send their atomics to the same device.
    private String home = "";

    private int dialed;
    private int accepted;

    public PortChooser(Transport transport, List<DeviceName> named) {
        this.transport = transport;
        this.named = named;
    }

    /// Returns null if the transport needs no port.
    ///
    /// @throws dev.verbena.TransportException if it needs one, and none is up
    public @Nullable PortList choose(InetAddress socket, boolean initiator) {
        List<Port> up = transport.ports(socket);
        return up.isEmpty() ? null : rank(up, initiator);
    }

    private synchronized PortList rank(List<Port> up, boolean initiator) {
        int turn = (initiator ? dialed++ : accepted++) & 0xFFFF;
        boolean listed = named.size() > 1;
        boolean gpusDecide = up.stream().anyMatch(port -> stepsToAGpu(port) != stepsToAGpu(up.getFirst()));
        Comparator<Port> order =
                listed ? Comparator.comparingInt(this::placeInList) : gpusDecide ? NEAREST_A_GPU : BEST_FIRST;
        List<Port> ports = new ArrayList<>(
                up.stream().sorted(order).limit(PortList.MOST_PORTS).toList());
        Port best = ports.getFirst();
        // Opening a GPU must not move the atomics.
        Port usual = Collections.min(ports, BEST_FIRST);
        Port forAtomics = !listed && usual.hasSocket() ? usual : homeAmong(ports, listed ? order : ON_ANY_THREAD);
        int equallyGood = listed
                ? ports.size()
                : (int) ports.stream()
                        .filter(port -> order.compare(port, best) == 0)
                        .count();
        if (!listed) {
            Collections.rotate(ports.subList(0, equallyGood), -turn);
        }
        return new PortList(List.copyOf(ports), listed, equallyGood, ports.indexOf(forAtomics), turn);
    }

    private Port homeAmong(List<Port> ports, Comparator<Port> order) {
        Port found = Collections.min(
                ports,
                Comparator.comparing((Port port) -> !port.name().equals(home)).thenComparing(order));
        home = found.name();
        return found;
    }

    private static int stepsToAGpu(Port port) {
        return port.distance() / GpuDistance.STEP;
    }

    private int placeInList(Port port) {
        return (int) named.stream()
                .takeWhile(name -> !name.matches(port.device(), port.number()))
                .count();
    }
}
