package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.ofi.Completion;
import dev.verbena.ofi.CompletionHandler;
import dev.verbena.ofi.CompletionQueue;
import dev.verbena.ofi.Domain;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.Waiting;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.support.PacketPool;
import dev.verbena.spi.support.Slots.Slot;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/// One worker's completion queue and buffers on one interface, which the links there share.
final class WorkerQueue implements CompletionHandler {
    private static final System.Logger LOG = System.getLogger(WorkerQueue.class.getName());
    private static final int QUEUE_SIZE = 16_384;

    /// The most links that one queue serves. When each has an endpoint of its own, their posted receives take up about
    /// a third of the queue, which leaves the rest for sending.
    private static final int MOST_LINKS = 1024;

    final OfiTransport transport;
    final OfiTransport.LocalInterface localInterface;
    final CompletionQueue queue;
    final PacketPool pool;
    final DriverHost host;

    private final boolean sleeps;
    private final BitSet numbers = new BitSet();
    private final ArrayDeque<OfiLink> retrying = new ArrayDeque<>();
    private @Nullable OfiLink[] links = new OfiLink[8];
    private @Nullable Connector connector;
    private @Nullable SharedEndpoint sharedEndpoint;
    private @Nullable Slot sink;
    private boolean holdingPackets;

    WorkerQueue(OfiTransport transport, OfiTransport.LocalInterface localInterface, DriverHost host) {
        this.transport = transport;
        this.localInterface = localInterface;
        this.host = host;
        pool = new PacketPool(host, Long.MAX_VALUE);
        Domain domain = localInterface.device().domain;
        CompletionQueue sleeping = transport.traits.sleeps ? openSleeping(domain, host) : null;
        sleeps = sleeping != null;
        queue = sleeping != null ? sleeping : domain.openCompletionQueue(QUEUE_SIZE, Waiting.POLL);
    }

    Connector connector() {
        if (connector == null) {
            connector = new Connector(localInterface);
        }
        return connector;
    }

    SharedEndpoint sharedEndpoint() {
        if (sharedEndpoint == null) {
            sharedEndpoint = new SharedEndpoint(this);
        }
        return sharedEndpoint;
    }

    /// Returns a buffer for reads whose bytes nobody wants.
    Slot sink() {
        if (sink == null) {
            sink = pool.slots.take();
        }
        return sink;
    }

    void forgetSharedEndpoint() {
        sharedEndpoint = null;
    }

    boolean hasRoom() {
        return sharedEndpoint == null
                ? numbers.cardinality() < MOST_LINKS
                : numbers.cardinality() < Tags.MOST_LINKS && sharedEndpoint.takesMoreLinks();
    }

    /// Returns the number by which completions find a link: the high half of their tokens.
    int add(OfiLink link) {
        int number = numbers.nextClearBit(0);
        numbers.set(number);
        if (number == links.length) {
            links = Arrays.copyOf(links, 2 * number);
        }
        links[number] = link;
        return number;
    }

    @Nullable
    OfiLink linkAt(int number) {
        return number < links.length ? links[number] : null;
    }

    void remove(int number) {
        links[number] = null;
        numbers.clear(number);
    }

    /// Has [OfiLink#retry] called at the next poll. A provider that says "try again" does not say when.
    void retryLater(OfiLink link) {
        retrying.add(link);
    }

    int poll() {
        if (numbers.isEmpty()) {
            retrying.clear();
            return 0;
        }
        try {
            int work = queue.poll(this);
            if (connector != null && connector.isBusy()) {
                work += connector.poll();
            }
            for (int left = retrying.size(); left > 0; left--) {
                retrying.remove().retry();
            }
            return work;
        } catch (OfiException e) {
            failAll(e);
            return 0;
        }
    }

    /// Drives the provider where the user's code must not run. Packets wait for the next poll.
    int pollWithoutDelivering() {
        holdingPackets = true;
        try {
            return queue.poll(this);
        } finally {
            holdingPackets = false;
        }
    }

    boolean mayDeliver() {
        return !holdingPackets;
    }

    Driver.Rest arm() {
        try {
            if (sleeps && !queue.arm()) {
                // With no link nobody polls, and what dead links left behind would keep the worker awake.
                return numbers.isEmpty() && queue.poll(this) == 0 ? Driver.Rest.NAP : Driver.Rest.BUSY;
            }
        } catch (OfiException e) {
            failAll(e);
            return Driver.Rest.NAP;
        }
        boolean announced = sleeps && retrying.isEmpty() && (connector == null || !connector.isBusy());
        return announced || numbers.isEmpty() ? Driver.Rest.SLEEP : Driver.Rest.NAP;
    }

    @Override
    public void onCompletion(Completion completion) {
        int number = (int) (completion.token() >>> 32);
        if (number != SharedReceives.OWNER) {
            OfiLink link = links[number];
            if (link != null) {
                link.onCompletion(completion);
            }
        } else if (sharedEndpoint != null) {
            sharedEndpoint.onReceived(completion);
        }
    }

    /// Only logs the error, because nothing says which link it belongs to. The socket, or the stall timeout, will end
    /// that link.
    @Override
    public void onStrayError(OfiException error) {
        LOG.log(System.Logger.Level.DEBUG, "libfabric reported an error for no operation", error);
    }

    void close() {
        queue.close();
        if (connector != null) {
            connector.close();
        }
        pool.close();
    }

    void failAll(OfiException cause) {
        numbers.stream().forEach(number -> requireNonNull(links[number]).fail(cause));
    }

    private static @Nullable CompletionQueue openSleeping(Domain domain, DriverHost host) {
        CompletionQueue opened = null;
        try {
            opened = domain.openCompletionQueue(QUEUE_SIZE, Waiting.DESCRIPTOR);
            host.watch(opened.descriptor());
            return opened;
        } catch (OfiException | TransportException e) {
            LOG.log(System.Logger.Level.DEBUG, "the provider cannot wake a worker, so the worker will nap", e);
            if (opened != null) {
                opened.close();
            }
            return null;
        }
    }
}
