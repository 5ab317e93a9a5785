package dev.verbena.ofi.transport;

import dev.verbena.ofi.OfiException;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Port;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One provider on one worker: at least one queue for each interface that its links use.
final class OfiDriver implements Driver {
    private final OfiTransport transport;
    private final DriverHost host;
    private WorkerQueue[] queues = {};

    OfiDriver(OfiTransport transport, DriverHost host) {
        this.transport = transport;
        this.host = host;
    }

    @Override
    public Link newLink(LinkOwner owner, @Nullable Port port) {
        try {
            return new OfiLink(
                    queueAt(transport.interfaceFor(owner.localAddress().getAddress(), port)), owner);
        } catch (OfiException e) {
            throw OfiTransport.translate(e);
        }
    }

    @Override
    public int poll() {
        int work = 0;
        for (WorkerQueue shared : queues) {
            work += shared.poll();
        }
        return work;
    }

    @Override
    public Rest arm() {
        Rest least = Rest.SLEEP;
        for (WorkerQueue shared : queues) {
            least = least.orLess(shared.arm());
        }
        return least;
    }

    @Override
    public void close() {
        Stream.of(queues).forEach(WorkerQueue::close);
    }

    private WorkerQueue queueAt(OfiTransport.LocalInterface localInterface) {
        for (WorkerQueue shared : queues) {
            if (shared.localInterface.equals(localInterface) && shared.hasRoom()) {
                return shared;
            }
        }
        WorkerQueue added = new WorkerQueue(transport, localInterface, host);
        queues = Stream.concat(Stream.of(queues), Stream.of(added)).toArray(WorkerQueue[]::new);
        return added;
    }
}
