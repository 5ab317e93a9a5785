package dev.verbena.mlx5.transport;

import dev.verbena.Lane;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Port;
import dev.verbena.spi.Transport;
import dev.verbena.verbs.ports.PortOffer;
import dev.verbena.verbs.transport.Adapter;
import dev.verbena.verbs.transport.AdapterDriver;
import dev.verbena.verbs.transport.AdapterList;
import dev.verbena.verbs.transport.CompletionQueues;
import dev.verbena.verbs.transport.RcPath;
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// The `gga` transport of one fabric.
final class GgaTransport implements Transport {
    private final AdapterList adapterList;
    private final Map<Adapter, GgaDevice> devices = new ConcurrentHashMap<>();

    GgaTransport(AdapterList adapterList) {
        this.adapterList = adapterList;
    }

    GgaDevice deviceOn(Adapter adapter) {
        return devices.computeIfAbsent(adapter, GgaDevice::new);
    }

    @Override
    public Set<Lane.Role> roles() {
        return EnumSet.of(Lane.Role.MEMORY);
    }

    @Override
    public List<Port> ports(InetAddress socket) {
        return adapterList.ports(socket).stream()
                .map(port -> new Port(
                        port.device(),
                        port.number(),
                        port.speed(),
                        port.distance(),
                        port.hasSocket(),
                        false,
                        port.address()))
                .toList();
    }

    /// Another adapter is tried last, and not left out, so that the link says why it is of no use.
    @Override
    public Port.Reach reach(Port own, byte[] peerAddress) {
        PortOffer ours = PortOffer.decode(own.address());
        PortOffer theirs = PortOffer.decode(peerAddress);
        if (ours.reach(theirs) == Port.Reach.NEVER) {
            return Port.Reach.NEVER;
        }
        return ours.systemImage() == theirs.systemImage() ? Port.Reach.SAME_SUBNET : Port.Reach.ROUTED;
    }

    @Override
    public List<String> portProblems() {
        return adapterList.problems();
    }

    @Override
    public Driver newDriver(DriverHost host) {
        return new AdapterDriver<CompletionQueues>(
                adapter -> new CompletionQueues(adapter, host, GgaEndpoint.DEPTH, 0, _ -> {}),
                (driver, owner, port) -> new GgaLink(this, driver, new RcPath(adapterList, owner, port), owner));
    }

    @Override
    public void close() {
        adapterList.close();
    }
}
