package dev.verbena.core.endpoint;

import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;

/// The exchange that closes a connection without losing anything.
///
/// Each side says goodbye once its operations have finished, with the number of messages that it
/// sent. Each says that it is done once that many have arrived. The count is what keeps the socket's
/// news from overtaking messages on a faster or slower lane.
final class CloseHandshake {
    private long peerMessages = -1;
    private boolean saidGoodbye;
    private boolean saidDone;
    private boolean peerIsDone;

    void onGoodbye(Decoder body) {
        peerMessages = body.int64();
    }

    void onDone() {
        if (!saidGoodbye) {
            throw Frames.violation("it answered a goodbye that was never said");
        }
        peerIsDone = true;
    }

    boolean peerSaidGoodbye() {
        return peerMessages >= 0;
    }

    boolean peerHasFinished(long messagesArrived) {
        return peerSaidGoodbye() && messagesArrived >= peerMessages;
    }

    /// Sends GOODBYE, and then DONE once all of the peer's messages have arrived. Each is sent only once. Call it only
    /// after this side's operations have finished.
    void advance(PeerSocket socket, long messagesSent, long messagesArrived) {
        if (!saidGoodbye) {
            saidGoodbye = true;
            socket.send(Frames.GOODBYE, 0, new Encoder().int64(messagesSent));
        }
        if (!saidDone && peerHasFinished(messagesArrived)) {
            saidDone = true;
            socket.send(Frames.DONE, 0, new Encoder());
            socket.writer.seal();
        }
    }

    /// Returns whether the links are no longer needed, so that the peer may already have destroyed its own.
    boolean saidDone() {
        return saidDone;
    }

    boolean isComplete() {
        return saidDone && peerIsDone;
    }
}
