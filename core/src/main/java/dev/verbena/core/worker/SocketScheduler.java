package dev.verbena.core.worker;

import dev.verbena.TransportException;
import dev.verbena.core.socket.Poller;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/// Decides when a spinning worker looks at its sockets.
///
/// Sockets that carry only control traffic are looked at once a millisecond. If some carry data, every
/// poll makes one system call: usually `epoll_wait`, but a plain read while one socket has all the
/// traffic, which halves the calls for each message.
public final class SocketScheduler {
    private static final long CONTROL_PERIOD_NANOS = 1_000_000;
    private static final int READS_BETWEEN_LOOKS = 15;

    private final Poller poller;
    private int urgentSockets;
    private long lastLook = System.nanoTime() - CONTROL_PERIOD_NANOS;
    private Poller.@Nullable Ready lastActive;
    private Poller.@Nullable Ready hot;
    private int readsLeft;

    SocketScheduler(Poller poller) {
        this.poller = poller;
    }

    /// Counts the sockets that carry data, or are in a handshake.
    public void addUrgent(int change) {
        urgentSockets += change;
    }

    @SuppressWarnings("ReferenceEquality")
    public void sawData(Poller.Ready socket) {
        hot = socket == lastActive ? socket : null;
        lastActive = socket;
    }

    @SuppressWarnings("ReferenceEquality")
    public void forget(Poller.Ready socket) {
        if (lastActive == socket) {
            lastActive = null;
            hot = null;
        }
    }

    void pollUrgent() {
        if (urgentSockets == 0) {
            return;
        }
        if (hot != null && readsLeft-- > 0) {
            hot.onReady(false);
        } else {
            readsLeft = READS_BETWEEN_LOOKS;
            look(0);
        }
    }

    void pollIfDue(long now) {
        if (now - lastLook >= CONTROL_PERIOD_NANOS) {
            lastLook = now;
            look(0);
        }
    }

    /// Has the next poll look at every socket, because the worker may be about to sleep on them.
    void makeDue() {
        lastLook = System.nanoTime() - CONTROL_PERIOD_NANOS;
    }

    /// As [#look], for a virtual thread.
    void park(long nanos) {

        try {
            DescriptorWatcher.park(poller.descriptor(), nanos);
        } catch (IOException e) {
            throw cannotWait(e);
        }
        look(0);
    }

    void look(int timeoutMillis) {
        try {
            poller.poll(timeoutMillis);
        } catch (IOException e) {
            throw cannotWait(e);
        }
    }

    private static TransportException cannotWait(IOException cause) {
        return new TransportException(
                TransportException.Kind.RESOURCE,
                "the worker cannot wait for its sockets: " + cause.getMessage(),
                cause);
    }
}
