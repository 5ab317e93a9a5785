package dev.verbena.verbs.transport;

import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.verbs.VerbsException;
import java.util.HashMap;
import java.util.Map;

/// The `verbs` transport on one worker: a set of queues for each adapter that its links use.
final class VerbsDriver implements Driver {
    final Inventory inventory;

    private final DriverHost host;
    private final Map<Adapter, Queues> byAdapter = new HashMap<>();
    private Queues[] all = {};

    VerbsDriver(Inventory inventory, DriverHost host) {
        this.inventory = inventory;
        this.host = host;
    }

    Queues queuesOf(Adapter adapter) {
        Queues queues = byAdapter.computeIfAbsent(adapter, _ -> new Queues(adapter, host));
        all = byAdapter.values().toArray(Queues[]::new);
        return queues;
    }

    @Override
    public Link newLink(LinkOwner owner) {
        try {
            return new VerbsLink(this, owner);
        } catch (VerbsException e) {
            throw VerbsTransport.translate(e);
        }
    }

    @Override
    public int poll() {
        int work = 0;
        for (Queues queues : all) {
            work += queues.poll();
        }
        return work;
    }

    @Override
    public Rest arm() {
        Rest least = Rest.SLEEP;
        for (Queues queues : all) {
            least = least.orLess(queues.arm());
        }
        return least;
    }

    @Override
    public void close() {
        byAdapter.values().forEach(Queues::close);
    }
}
