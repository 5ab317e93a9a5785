package dev.verbena.verbs.transport;

import dev.verbena.Fabric;
import dev.verbena.verbs.AsyncEvent;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.Internals;
import dev.verbena.verbs.internal.Waiter;
import dev.verbena.verbs.ports.PortTable;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/// Reads one adapter's asynchronous events, logs them, and keeps those that end links. Thread-safe.
///
/// Once a worker uses the adapter, a thread sleeps on its descriptor. So a worker pays nothing for events, and
/// hears of them whether it spins or sleeps.
final class AdapterEvents {
    static final System.Logger LOG = System.getLogger(Fabric.class.getName());

    /// The token of a completion or receive queue. A queue pair's is its number.
    private static final long SHARED_QUEUE = -1;

    private final VerbsDevice device;
    private final @Nullable QueueWatch queueWatch;
    private final Map<QueuePair, Integer> watchedPairs = new WeakHashMap<>();
    private final PortTable ports;
    private final List<Runnable> listeners = new ArrayList<>();
    private final Map<QueuePair, AsyncEvent.Type> pairFailures = new WeakHashMap<>();

    /// By port, the number of the last event that took it down.
    private final Map<Integer, Long> lastDown = new HashMap<>();

    private long count;
    private volatile @Nullable String fatal;
    private @Nullable Waiter waiter;
    private @Nullable Thread watcher;

    AdapterEvents(VerbsDevice device, PortTable ports, RcProvider provider) {
        this.device = device;
        this.ports = ports;
        queueWatch = provider.watchQueues(device, this::onQueueBroken);
    }

    /// Makes sure that a new queue's fatal event will be heard.
    synchronized void watch(AutoCloseable queue) {
        if (queueWatch == null) {
            return;
        }
        try {
            if (queue instanceof QueuePair pair) {
                watchedPairs.put(pair, pair.number());
                queueWatch.watch(pair, pair.number());
            } else {
                queueWatch.watch(queue, SHARED_QUEUE);
            }
        } catch (VerbsException refused) {
            LOG.log(Level.DEBUG, "a queue of " + device + " goes unwatched: " + refused.getMessage());
        }
    }

    /// Has a listener called, on any thread, after each event that may end a link.
    synchronized void subscribe(Runnable listener) {
        if (watcher == null) {
            Waiter opened = Waiter.orElse(device.descriptor(), () -> {});
            waiter = opened;
            watcher = Thread.ofPlatform()
                    .daemon()
                    .name("verbena-events-" + device)
                    .start(() -> {
                        while (fatal == null && opened.sleep()) {
                            drain();
                        }
                    });
        }
        listeners.add(listener);
    }

    synchronized void unsubscribe(Runnable listener) {
        listeners.remove(listener);
    }

    synchronized void drain() {
        try {
            for (AsyncEvent event; fatal == null && (event = device.awaitEvent(Duration.ZERO)) != null; ) {
                note(event);
            }
        } catch (VerbsException e) {
            die("was removed or reset (" + e.getMessage() + ")");
        }
    }

    /// Returns a mark for [#outage]. A new link takes one, so that earlier events do not count against it.
    synchronized long mark() {
        return count;
    }

    /// Returns why the adapter is dead, or null.
    @Nullable
    String fatal() {
        return fatal;
    }

    /// Returns why a link that was made on a port at a mark has been lost since, or null if it has not.
    synchronized @Nullable String outage(int port, long mark) {
        return fatal != null || lastDown.getOrDefault(port, 0L) <= mark ? fatal : wentDown(port);
    }

    synchronized AsyncEvent.@Nullable Type failureOf(QueuePair pair) {
        return pairFailures.get(pair);
    }

    /// Call it once no worker is left.
    void close() {
        if (queueWatch != null) {
            queueWatch.close();
        }
        if (waiter == null || watcher == null) {
            return;
        }
        waiter.wakeUp(Internals.get().handleOf(device).lifetime());
        boolean interrupted = false;
        while (watcher.isAlive()) {
            try {
                watcher.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        waiter.close();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void note(AsyncEvent event) {
        count++;
        int port = event.port().orElse(0);
        if (port != 0) {
            ports.invalidate();
        }
        String what = device + (port == 0 ? "" : " port " + port) + " reported: " + event;
        switch (event.type()) {
            case DEVICE_FATAL -> die("reported a fatal error");
            case PORT_ERROR -> {
                lastDown.put(port, count);
                alarm(wentDown(port));
            }
            case QUEUE_PAIR_FATAL -> {
                notePair(event);
                alarm(what);
            }
            case QUEUE_PAIR_REQUEST_ERROR, QUEUE_PAIR_ACCESS_ERROR -> {
                notePair(event);
                LOG.log(Level.DEBUG, what);
            }
            case COMPLETION_QUEUE_ERROR, SHARED_RECEIVE_QUEUE_ERROR -> onQueueBroken(SHARED_QUEUE);
            case PORT_ACTIVE -> LOG.log(Level.INFO, what);
            // This event comes at the end of every connection, so it is routine.
            case LAST_RECEIVE_REACHED -> LOG.log(Level.TRACE, what);
            default -> LOG.log(Level.DEBUG, what);
        }
    }

    private synchronized void onQueueBroken(long token) {
        if (token == SHARED_QUEUE) {
            // All of a worker's links use the queue, and an idle one would hear nothing more.
            die("reported that a queue has broken");
            return;
        }
        watchedPairs.forEach((pair, number) -> {
            if (number == token) {
                pairFailures.putIfAbsent(pair, AsyncEvent.Type.QUEUE_PAIR_FATAL);
            }
        });
        alarm(device + " reported a fatal error of queue pair " + token);
    }

    private void notePair(AsyncEvent event) {
        event.queuePair().ifPresent(pair -> pairFailures.putIfAbsent(pair, event.type()));
    }

    private void die(String how) {
        String reason = device + " " + how + "; see the kernel's log";
        fatal = reason;
        alarm(reason);
    }

    private void alarm(String reason) {
        listeners.forEach(Runnable::run);
        LOG.log(Level.WARNING, reason);
    }

    private String wentDown(int port) {
        return device + " port " + port + " went down; check the cable, the switch and `ip link`";
    }
}
