package dev.verbena.verbs.transport;

import dev.verbena.Lane;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Port;
import dev.verbena.spi.Transport;
import dev.verbena.spi.support.PacketChannel;
import dev.verbena.verbs.ports.PortOffer;
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/// Messages and memory over RC, for one fabric, on whatever queues its devices make.
public final class VerbsTransport implements Transport {
    static final String NAME = "verbs";

    private final AdapterList adapterList;

    public VerbsTransport(AdapterList adapterList) {
        this.adapterList = adapterList;
    }

    @Override
    public Set<Lane.Role> roles() {
        return EnumSet.allOf(Lane.Role.class);
    }

    @Override
    public String speaksAs() {
        return NAME;
    }

    @Override
    public int linkFormat() {
        return PacketChannel.FORMAT;
    }

    @Override
    public List<Port> ports(InetAddress socket) {
        return adapterList.ports(socket);
    }

    @Override
    public Port.Reach reach(Port own, byte[] peerAddress) {
        return PortOffer.decode(own.address()).reach(PortOffer.decode(peerAddress));
    }

    @Override
    public List<String> portProblems() {
        return adapterList.problems();
    }

    @Override
    public Driver newDriver(DriverHost host) {
        return new AdapterDriver<WorkerQueues>(
                adapter -> new WorkerQueues(adapter, host),
                (driver, owner, port) -> new VerbsLink(driver, host, new RcPath(adapterList, owner, port), owner));
    }

    @Override
    public void close() {
        adapterList.close();
    }
}
