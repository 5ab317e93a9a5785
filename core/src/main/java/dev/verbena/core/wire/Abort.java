package dev.verbena.core.wire;

import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;

/// The frame that ends a failed connection, and tells the peer why.
public final class Abort {
    private static final int ABORTED = 0;
    private static final int REJECTED = 1;
    private static final int NO_TRANSPORT = 2;

    private Abort() {}

    /// Sends the frame if the socket takes it now.
    public static void send(FrameWriter writer, Kind kind, String reason) {
        int code = switch (kind) {
            case REJECTED -> REJECTED;
            case NO_TRANSPORT -> NO_TRANSPORT;
            default -> ABORTED;
        };
        // What a handler threw is this program's own business.
        writer.control(Frames.ABORT, code, new Encoder().text(kind == Kind.HANDLER ? "its handler failed" : reason));
        writer.flush();
    }

    public static TransportException decode(int code, Decoder body) {
        String reason = body.text();
        return switch (code) {
            case REJECTED -> new TransportException(Kind.REJECTED, "the server rejected the request: " + reason);
            case NO_TRANSPORT -> new TransportException(Kind.NO_TRANSPORT, reason);
            default -> new TransportException(Kind.PEER_LOST, "the peer gave up (" + reason + ")");
        };
    }
}
