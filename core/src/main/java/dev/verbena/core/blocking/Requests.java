package dev.verbena.core.blocking;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.verbena.Endpoint;
import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A connection's requests that wait for their replies.
final class Requests {
    private final ConnectionEvents events;
    private final Map<Long, Request> sent = new HashMap<>();
    private long numbers;

    private final class Request extends EndpointCall<byte[]> {
        private final byte[] body;
        private long number;

        Request(byte[] body) {
            super(Requests.this.events, Requests.this.events.sends);
            this.body = requireNonNull(body, "request");
        }

        @Override
        void start() {
            events.requireMessages();
            number = ++numbers;
            events.receives.giveUpAnnounced();
            events.listen();
            super.start();
        }

        @Override
        boolean offer(Endpoint endpoint) {
            boolean accepted = Envelope.send(endpoint, Envelope.REQUEST, number, MemorySegment.ofArray(body));
            if (accepted) {
                sent.put(number, this);
            }
            return accepted;
        }

        @Override
        String delay() {
            if (!sent.containsKey(number)) {
                return super.delay();
            }
            return events.receives.wantsPause()
                    ? "any reply was still behind messages that nobody has received; receive them"
                    : events.peer() + " had not replied; check that it serves requests, or allow more time";
        }

        @Override
        void cleanUp() {
            if (number != 0) {
                sent.remove(number);
            }
        }
    }

    Requests(ConnectionEvents events) {
        this.events = events;
    }

    Call<byte[]> call(byte[] body) {
        return new Request(body);
    }

    boolean isEmpty() {
        return sent.isEmpty();
    }

    boolean wereMade() {
        return numbers > 0;
    }

    /// A reply to a call that has timed out is dropped.
    void onReply(long number, byte[] body, boolean failed) {
        Request request = sent.get(number);
        if (request != null && failed) {
            String text = new String(body, UTF_8).replaceAll("[\\p{Cc}\\p{Cf}]", "?");
            request.fail(new TransportException(TransportException.Kind.HANDLER, "on " + events.peer() + ", " + text));
        } else if (request != null) {
            request.succeed(body);
        }
    }

    void failAll(TransportException reason) {
        List.copyOf(sent.values()).forEach(request -> request.fail(reason));
    }
}
