package dev.verbena.verbs.transport;

import dev.verbena.TransportException;
import dev.verbena.spi.Driver;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Port;
import dev.verbena.verbs.VerbsException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// A transport on one worker: a set of queues for each adapter that its links use.
public final class AdapterDriver<P extends AdapterDriver.Part> implements Driver {
    /// A driver's queues on one adapter.
    public interface Part {
        int poll();

        Rest arm();

        void close();
    }

    /// Opens a transport's own kind of link.
    public interface LinkMaker<P extends Part> {
        Link open(AdapterDriver<P> driver, LinkOwner owner, @Nullable Port port);
    }

    private final Function<Adapter, P> partMaker;
    private final LinkMaker<P> linkMaker;
    private final Map<Adapter, P> byAdapter = new HashMap<>();
    private Part[] all = {};

    public AdapterDriver(Function<Adapter, P> partMaker, LinkMaker<P> linkMaker) {
        this.partMaker = partMaker;
        this.linkMaker = linkMaker;
    }

    /// Turns what the API throws into what a link reports.
    public static TransportException translate(RuntimeException e) {
        return e instanceof TransportException known
                ? known
                : new TransportException(TransportException.Kind.DEVICE, String.valueOf(e.getMessage()), e);
    }

    public P partOn(Adapter adapter) {
        P part = byAdapter.computeIfAbsent(adapter, partMaker);
        all = byAdapter.values().toArray(Part[]::new);
        return part;
    }

    @Override
    public Link newLink(LinkOwner owner, @Nullable Port port) {
        try {
            return linkMaker.open(this, owner, port);
        } catch (VerbsException e) {
            throw translate(e);
        }
    }

    @Override
    public int poll() {
        int work = 0;
        for (Part part : all) {
            work += part.poll();
        }
        return work;
    }

    @Override
    public Rest arm() {
        Rest least = Rest.SLEEP;
        for (Part part : all) {
            least = least.orLess(part.arm());
        }
        return least;
    }

    @Override
    public void close() {
        byAdapter.values().forEach(Part::close);
    }
}
