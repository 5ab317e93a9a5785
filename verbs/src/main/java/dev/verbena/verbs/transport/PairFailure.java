package dev.verbena.verbs.transport;

import dev.verbena.TransportException;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.MemoryLink;
import dev.verbena.verbs.AsyncEvent;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion;
import org.jspecify.annotations.Nullable;

/// Tells a link's owner why its queue pair failed.
///
/// Once a queue pair has failed, every request comes back as flushed, and one of those may be seen first. The cause
/// is then in a later completion, in an asynchronous event, or known only to the peer.
public final class PairFailure {
    /// How long the news of a port may take to follow the error that it caused.
    private static final long NEWS_NANOS = 1_000_000_000;

    private final DriverHost host;
    private final Link link;
    private final LinkOwner owner;
    private final RcPath path;
    private final QueuePair pair;
    private @Nullable TransportException symptom;
    private long waitedForNews;
    private boolean ended;
    private boolean silent;

    public PairFailure(Link link, LinkOwner owner, RcPath path, QueuePair pair, CompletionQueues queues) {
        host = queues.host;
        this.link = link;
        this.owner = owner;
        this.path = path;
        this.pair = pair;
        path.adapter().events.watch(pair);
    }

    public boolean hasEnded() {
        return ended;
    }

    /// Reports nothing more.
    public void silence() {
        ended = true;
        silent = true;
    }

    /// Takes a completion that failed.
    public void report(WorkCompletion completion) {
        if (silent) {
            return;
        }
        switch (completion.status()) {
            case FLUSHED -> suspect(null);
            case REMOTE_ACCESS_ERROR -> report(MemoryLink.refusedAccess(null));
            case LOCAL_OPERATION_ERROR -> reportUnlessThePortIsDown(device(completion.toString()));
            case LOCAL_LENGTH_ERROR, LOCAL_PROTECTION_ERROR, LOCAL_ACCESS_ERROR ->
                report(device(completion.toString()));
            default -> suspect(device(completion.toString()));
        }
    }

    /// A call may fail only because the peer has died, so the device's own errors wait for the socket's news.
    public void report(Throwable cause) {
        if (cause instanceof VerbsException refusal) {
            suspect(AdapterDriver.translate(refusal));
        } else if (!silent) {
            silence();
            owner.failed(link, cause);
        }
    }

    /// Looks whether the adapter's events have ended the link.
    public void checkEvents() {
        String outage = path.outage();
        if (outage != null) {
            report(device(outage));
        } else if (!silent && path.adapter().events.failureOf(pair) == AsyncEvent.Type.QUEUE_PAIR_FATAL) {
            suspect(null);
        }
    }

    /// Soft-RoCE fails a request in this way when its interface is going down, and reports the port only later.
    private void reportUnlessThePortIsDown(TransportException seen) {
        ended = true;
        host.repeat(nanos -> {
            waitedForNews += nanos;
            if (waitedForNews > NEWS_NANOS) {
                report(seen);
            }
            return !silent;
        });
    }

    private void suspect(@Nullable TransportException seen) {
        symptom = symptom != null ? symptom : seen;
        if (!ended) {
            ended = true;
            owner.disconnected(link, this::explain);
        }
    }

    private TransportException explain() {
        Adapter adapter = path.adapter();
        adapter.events.drain();
        AsyncEvent.Type event = adapter.events.failureOf(pair);
        if (event == AsyncEvent.Type.QUEUE_PAIR_ACCESS_ERROR) {
            return new TransportException(
                    TransportException.Kind.ACCESS,
                    "the peer used a share that is closed, or a wrong key, and the adapter ended the connection");
        }
        String outage = path.outage();
        if (outage != null) {
            return device(outage);
        }
        if (event != null) {
            String what = event == AsyncEvent.Type.QUEUE_PAIR_FATAL
                    ? "a fatal error of the queue pair"
                    : "an invalid request from the peer";
            return device(adapter.name() + " reported " + what + "; see the kernel's log");
        }
        return symptom != null
                ? symptom
                : device("the queue pair failed, and " + adapter.name()
                        + " gave no reason; see the peer's error and the kernel's log");
    }

    private static TransportException device(String reason) {
        return new TransportException(TransportException.Kind.DEVICE, reason);
    }
}
