package dev.verbena.core.blocking;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.verbena.Connection;
import dev.verbena.Endpoint;
import dev.verbena.RequestHandler;
import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;

/// The requests that a connection is answering.
final class Replies {
    private static final int MOST_REQUESTS = 16_384;
    private static final long MOST_BYTES = 64 << 20;
    private static final int LONGEST_TEXT = 1000;

    private final ConnectionEvents events;
    private final Function<byte[], Answer> answerer;
    private final Executor executor;
    private int unanswered;
    private long bytes;

    private record Answer(int kind, MemorySegment body) {
        static Answer failure(String text) {
            return new Answer(
                    Envelope.FAILURE,
                    MemorySegment.ofArray(text.substring(0, Math.min(text.length(), LONGEST_TEXT))
                            .getBytes(UTF_8)));
        }
    }

    private final class Reply extends EndpointCall<Boolean> {
        private final long number;
        private final int requestSize;
        private final Answer answer;

        Reply(long number, int requestSize, Answer answer) {
            super(Replies.this.events, Replies.this.events.sends);
            this.number = number;
            this.requestSize = requestSize;
            this.answer = answer;
        }

        void send() {
            loop.pending.incrementAndGet();
            bytes += answer.body.byteSize();
            begin();
        }

        @Override
        boolean offer(Endpoint endpoint) {
            boolean sent;
            try {
                sent = Envelope.send(endpoint, answer.kind, number, answer.body);
            } catch (IllegalArgumentException | TransportException refused) {
                Answer why = Answer.failure("the reply could not be sent: " + refused.getMessage());
                sent = Envelope.send(endpoint, why.kind, number, why.body);
            }
            if (sent) {
                succeed(true);
            }
            return sent;
        }

        @Override
        void cleanUp() {
            unanswered--;
            bytes -= requestSize + answer.body.byteSize();
            events.updatePause();
        }
    }

    private Replies(ConnectionEvents events, Function<byte[], Answer> answerer, Executor executor) {
        this.events = events;
        this.answerer = answerer;
        this.executor = executor;
        // Requests come when no call waits, so the loop's own thread must go on polling.
        events.loop.pending.incrementAndGet();
    }

    static Replies by(DefaultConnection connection, RequestHandler handler, Executor executor) {
        return new Replies(connection.events, request -> answer(connection, handler, request), executor);
    }

    static Replies refusing(ConnectionEvents events) {
        return new Replies(
                events,
                _ -> Answer.failure("nothing answers requests; use Server.serve there, or send a message"),
                Runnable::run);
    }

    boolean isFull() {
        return unanswered >= MOST_REQUESTS || bytes >= MOST_BYTES;
    }

    void onRequest(long number, byte[] request) {
        unanswered++;
        bytes += request.length;
        try {
            executor.execute(() -> reply(number, request.length, answerer.apply(request)));
        } catch (RejectedExecutionException busy) {
            reply(number, request.length, Answer.failure("the server's executor refused the request; try again later"));
        }
        events.updatePause();
    }

    void onClosed() {
        events.loop.pending.decrementAndGet();
    }

    private void reply(long number, int requestSize, Answer answer) {
        events.loop.runOrExecute(new Reply(number, requestSize, answer)::send);
    }

    private static Answer answer(Connection client, RequestHandler handler, byte[] request) {
        try {
            byte[] reply =
                    requireNonNull(handler.handle(client, request), "the handler returned null; return an empty array");
            return new Answer(Envelope.REPLY, MemorySegment.ofArray(reply));
        } catch (Throwable thrown) {
            System.getLogger(RequestHandler.class.getName())
                    .log(System.Logger.Level.WARNING, "a request's handler threw", thrown);
            return Answer.failure("the handler threw " + thrown);
        }
    }
}
