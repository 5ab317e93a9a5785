package dev.verbena.ofi.transport;

import dev.verbena.ofi.OfiException;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import java.util.HashMap;
import java.util.Map;

/// One provider on one worker: a port for each site that its links use.
final class OfiDriver implements Driver {
    private final OfiTransport transport;
    private final DriverHost host;
    private final Map<OfiTransport.Site, Port> bySite = new HashMap<>();
    private Port[] ports = {};

    OfiDriver(OfiTransport transport, DriverHost host) {
        this.transport = transport;
        this.host = host;
    }

    @Override
    public Link newLink(LinkOwner owner) {
        try {
            Port port = bySite.computeIfAbsent(
                    transport.siteFor(owner.localAddress().getAddress()), site -> new Port(transport, site, host));
            ports = bySite.values().toArray(Port[]::new);
            return new OfiLink(port, owner);
        } catch (OfiException e) {
            throw OfiTransport.translate(e);
        }
    }

    @Override
    public int poll() {
        int work = 0;
        for (Port port : ports) {
            work += port.poll();
        }
        return work;
    }

    @Override
    public Rest arm() {
        Rest least = Rest.SLEEP;
        for (Port port : ports) {
            least = least.orLess(port.arm());
        }
        return least;
    }

    @Override
    public void close() {
        bySite.values().forEach(Port::close);
    }
}
