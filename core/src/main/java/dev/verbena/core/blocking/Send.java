package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import dev.verbena.Endpoint;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// The call that sends a copy of a plain message.
final class Send extends EndpointCall<@Nullable Void> {
    private final byte[] message;

    Send(ConnectionEvents events, byte[] message) {
        super(events, events.sends);
        this.message = requireNonNull(message, "message");
    }

    @Override
    boolean offer(Endpoint endpoint) {
        events.requireMessages();
        MemorySegment bytes = MemorySegment.ofArray(message);
        boolean sent = Envelope.isNeededFor(bytes)
                ? Envelope.send(endpoint, Envelope.PLAIN, 0, bytes)
                : endpoint.send(message);
        if (sent) {
            events.sentData = true;
            succeed(null);
        }
        return sent;
    }
}
