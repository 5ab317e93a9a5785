package dev.verbena.ofi.transport;

import dev.verbena.ofi.OfiException;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import java.util.stream.Stream;

/// One provider on one worker: at least one port for each site that its links use.
final class OfiDriver implements Driver {
    private final OfiTransport transport;
    private final DriverHost host;
    private Port[] ports = {};

    OfiDriver(OfiTransport transport, DriverHost host) {
        this.transport = transport;
        this.host = host;
    }

    @Override
    public Link newLink(LinkOwner owner) {
        try {
            return new OfiLink(portAt(transport.siteFor(owner.localAddress().getAddress())), owner);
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
        Stream.of(ports).forEach(Port::close);
    }

    private Port portAt(OfiTransport.Site site) {
        for (Port port : ports) {
            if (port.site.equals(site) && port.hasRoom()) {
                return port;
            }
        }
        Port added = new Port(transport, site, host);
        ports = Stream.concat(Stream.of(ports), Stream.of(added)).toArray(Port[]::new);
        return added;
    }
}
