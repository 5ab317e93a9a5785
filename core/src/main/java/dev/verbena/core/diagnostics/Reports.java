package dev.verbena.core.diagnostics;

import dev.verbena.Endpoint;
import dev.verbena.Lane;
import dev.verbena.TransportException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/// Tells operators of connections and failures, in the totals, the log and Flight Recorder. Never called for a message.
public final class Reports {
    /// The reason given for a transport that was never tried because an earlier one works. It is the only reason that
    /// does not count as a fallback.
    public static final String NOT_NEEDED = "a transport earlier in the list works";

    private static final System.Logger LOG = System.getLogger(Endpoint.class.getName());
    private static final boolean HAS_RECORDER =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    private final FabricTotals totals;

    public Reports(FabricTotals totals) {
        this.totals = totals;
    }

    public void connected(Endpoint endpoint, boolean initiator, long handshakeNanos) {
        totals.connected(endpoint);
        if (LOG.isLoggable(Level.DEBUG)) {
            String peer = Failures.show(endpoint.remoteAddress());
            LOG.log(Level.DEBUG, (initiator ? "connected to " : "accepted ") + peer + " with " + endpoint.lanes());
            endpoint.passedOver()
                    .forEach((name, why) -> LOG.log(Level.DEBUG, "passed over " + name + " for " + peer + ": " + why));
        }
        if (isRecording()) {
            FlightEvents.connected(endpoint, initiator, handshakeNanos);
        }
    }

    public void lostRail(Endpoint endpoint, Lane lane, String reason) {
        String what = "lost the rail for " + lane + " to " + Failures.show(endpoint.remoteAddress());
        LOG.log(Level.WARNING, what + ", and the others take over: " + reason);
        if (isRecording()) {
            FlightEvents.failed(
                    endpoint.remoteAddress(),
                    new TransportException(TransportException.Kind.DEVICE, what + ": " + reason));
        }
    }

    public void ended(Endpoint endpoint, @Nullable TransportException cause) {
        totals.ended(endpoint);
        if (cause != null) {
            failed(endpoint.remoteAddress(), cause);
        }
        if (LOG.isLoggable(Level.DEBUG)) {
            LOG.log(Level.DEBUG, "closed the " + endpoint + " after " + endpoint.counters());
        }
    }

    /// Reports a failed connection. It logs only at DEBUG, because the handler gets the failure too and can better
    /// judge how serious it is.
    public void failed(InetSocketAddress peer, TransportException cause) {
        totals.failed(cause);
        LOG.log(Level.DEBUG, Failures.reason(cause));
        if (isRecording()) {
            FlightEvents.failed(peer, cause);
        }
    }

    /// Loading an event class starts Flight Recorder, which takes a good part of a second.
    private static boolean isRecording() {
        return HAS_RECORDER && FlightRecorder.isInitialized();
    }
}
