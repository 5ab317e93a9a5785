package dev.verbena.core.upgrade;

import dev.verbena.EndpointOptions;
import dev.verbena.core.diagnostics.Failures;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// A TCP connection that may move to a bridge: when it asks to, and why it did not. Thread-safe.
///
/// It settles once, by taking a bridge, by staying on TCP or by closing.
public abstract class MovableConnection {
    /// A transfer of this size costs about as much as a call does.
    private static final int BYTES_PER_CALL = 16 << 10;

    /// The accepted connections that a client may still ask to move.
    private static final Map<DoorFormat.Request, MovableConnection> WAITING = new ConcurrentHashMap<>();

    private final boolean accepted;

    /// How many more calls make a client try to move. A reader and a writer may lose each other's counts.
    private int callsLeft = UpgradeSettings.current().after();

    private volatile boolean counting;

    // The monitor guards the rest.
    private DoorFormat.@Nullable Request key;
    private boolean settled;
    private boolean bridged;
    private boolean hasPlace;
    private String whyNot;
    private int tries;

    protected MovableConnection(boolean accepted) {
        this.accepted = accepted;
        counting = !accepted;
        whyNot = accepted ? "the client has no agent, or did not ask" : "it carried too little";
    }

    /// Returns options for a bridge, without the transport that the connection is on already.
    ///
    /// @throws IllegalStateException if that leaves none
    public static EndpointOptions.Builder bridgeOptions(List<String> transports) {
        String[] names = transports.stream().filter(name -> !name.equals("tcp")).toArray(String[]::new);
        if (names.length == 0) {
            throw new IllegalStateException("there is no transport but tcp");
        }
        return EndpointOptions.builder().transports(names);
    }

    static @Nullable MovableConnection waitingFor(DoorFormat.Request request) {
        return WAITING.get(request);
    }

    static boolean anyWaitsAt(int port) {
        return WAITING.keySet().stream().anyMatch(request -> request.server().getPort() == port);
    }

    protected abstract InetSocketAddress local();

    protected abstract InetSocketAddress remote();

    /// Returns whether a bridge's peer must prove a secret.
    protected abstract boolean hasSecret();

    /// Makes an [Offer] for an accepted connection, and gives its address. The doorkeeper calls it.
    protected abstract CompletableFuture<InetSocketAddress> offer(InetAddress host, byte[] token) throws IOException;

    /// Connects a client's bridge to where the server's offer says. The doorkeeper calls it.
    protected abstract void takeUp(InetSocketAddress from, InetSocketAddress to, byte[] token) throws IOException;

    /// Called once if it gives up on moving.
    protected void onStay() {}

    /// Returns why this end cannot move, or null.
    protected @Nullable String obstacle() {
        BitSet excluded = UpgradeSettings.current().excludedPorts();
        return excluded.get(local().getPort()) || excluded.get(remote().getPort())
                ? "verbena.nio.exclude.ports names its port"
                : null;
    }

    /// Lets the client of an accepted connection find it.
    public final synchronized void awaitKnock() {
        if (!settled) {
            key = new DoorFormat.Request(remote(), local());
            WAITING.put(key, this);
        }
    }

    /// Counts a transfer on TCP.
    public final void carried(long bytes) {
        if (counting) {
            callsLeft = (int) Math.max(0, callsLeft - 1 - bytes / BYTES_PER_CALL);
            if (callsLeft == 0 && stopCounting()) {
                Doorkeeper.knock(this);
            }
        }
    }

    /// Gives up on moving. Returns false if it is too late for that.
    public final boolean stay(String reason) {
        synchronized (this) {
            if (!settle()) {
                return !bridged;
            }
            leavePlace();
        }
        onStay();
        UpgradeLog.note(() -> this + " stays on TCP: " + reason);
        return true;
    }

    /// Returns whether it may take a bridge, which it then must. It has not if it has closed or must stay.
    protected final synchronized boolean settleOnBridge() {
        boolean first = settle();
        bridged |= first;
        return first;
    }

    /// Returns why it never moved, or null if it did or that has been told.
    protected final synchronized @Nullable String settleOnClose() {
        leavePlace();
        return settle() ? whyNot : null;
    }

    @Override
    public final String toString() {
        return Failures.show(local()) + (accepted ? " from " : " to ") + Failures.show(remote());
    }

    /// Returns why it cannot begin to move, or null once it has one of the process's [Places].
    final @Nullable String prepareToMove() {
        String obstacle = obstacle();
        synchronized (this) {
            if (obstacle != null || settled) {
                return obstacle != null ? obstacle : "it closed";
            }
            hasPlace = hasPlace || Places.take();
            return hasPlace ? null : Places.whyNone();
        }
    }

    final synchronized void leavePlace() {
        if (hasPlace) {
            hasPlace = false;
            Places.giveBack();
        }
    }

    /// Notes a failure that may pass, and returns how many there have been.
    final synchronized int failedToMove(String reason) {
        whyNot = reason;
        return ++tries;
    }

    /// Stays for the reason last noted.
    final void giveUp() {
        String reason;
        synchronized (this) {
            reason = whyNot;
        }
        stay(reason);
    }

    /// Has a client try again at its next call.
    final synchronized void tryAgain() {
        counting = !settled;
    }

    private boolean settle() {
        boolean first = !settled;
        settled = true;
        counting = false;
        if (first && key != null) {
            WAITING.remove(key, this);
        }
        return first;
    }

    private synchronized boolean stopCounting() {
        boolean first = counting;
        counting = false;
        return first;
    }
}
