package dev.verbena.core.diagnostics;

import dev.verbena.Endpoint;
import dev.verbena.Lane;
import dev.verbena.TransportException;
import java.net.InetSocketAddress;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/// Flight Recorder's events. Their names and fields are kept for ever.
final class FlightEvents {
    @Category("Verbena")
    @StackTrace(false)
    abstract static class PeerEvent extends Event {
        @Label("Peer")
        String peer = "";

        final void commitFor(InetSocketAddress address) {
            peer = Failures.show(address);
            commit();
        }
    }

    @Name("dev.verbena.Connect")
    @Label("Connect")
    static final class Connect extends PeerEvent {
        @Description("Whether this side dialed")
        boolean initiator;

        @Timespan
        long handshake;
    }

    @Name("dev.verbena.TransportChosen")
    @Label("Transport Chosen")
    static final class TransportChosen extends PeerEvent {
        String lane = "";
        String transport = "";
        String device = "";
    }

    @Name("dev.verbena.Fallback")
    @Label("Fallback")
    @Description("A transport was preferred, and did not work")
    static final class Fallback extends PeerEvent {
        String transport = "";
        String reason = "";
    }

    @Name("dev.verbena.Failure")
    @Label("Failure")
    static final class Failure extends PeerEvent {
        String kind = "";
        String message = "";
    }

    private FlightEvents() {}

    static void connected(Endpoint endpoint, boolean initiator, long handshakeNanos) {
        Connect connect = new Connect();
        connect.initiator = initiator;
        connect.handshake = handshakeNanos;
        connect.commitFor(endpoint.remoteAddress());
        for (Lane lane : endpoint.lanes()) {
            TransportChosen chosen = new TransportChosen();
            chosen.lane = lane.role().name();
            chosen.transport = lane.transport();
            chosen.device = lane.device();
            chosen.commitFor(endpoint.remoteAddress());
        }
        endpoint.passedOver().forEach((name, reason) -> {
            if (!reason.equals(Reports.NOT_NEEDED)) {
                Fallback fallback = new Fallback();
                fallback.transport = name;
                fallback.reason = reason;
                fallback.commitFor(endpoint.remoteAddress());
            }
        });
    }

    static void failed(InetSocketAddress peer, TransportException cause) {
        Failure failure = new Failure();
        failure.kind = cause.kind().name();
        failure.message = Failures.reason(cause);
        failure.commitFor(peer);
    }
}
