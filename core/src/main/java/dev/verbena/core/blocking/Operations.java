package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.Region;
import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/// A connection's calls that end in a completion: reads, writes, atomics, and messages from regions.
final class Operations {
    /// How long a transfer that has begun may go on after its call was withdrawn.
    static final Duration GRACE = Duration.ofMillis(100);

    final CallQueue<EndpointCall<?>> waiting = new CallQueue<>();
    private final ConnectionEvents events;
    private final Map<Long, Operation<?>> begun = new HashMap<>();
    private long tokens;

    /// Starts an operation with a token, as the methods of [Endpoint] do.
    interface Starter {
        boolean start(Endpoint endpoint, long token);
    }

    private class Operation<T extends @Nullable Object> extends EndpointCall<T> {
        private final Starter starter;
        private final LongFunction<T> result;
        private final boolean hasBuffer;
        private long token;
        private @Nullable RuntimeException withdrawn;

        Operation(CallQueue<EndpointCall<?>> queue, Starter starter, LongFunction<T> result, boolean hasBuffer) {
            super(Operations.this.events, queue);
            this.starter = starter;
            this.result = result;
            this.hasBuffer = hasBuffer;
        }

        @Override
        boolean offer(Endpoint endpoint) {
            if (!starter.start(endpoint, tokens + 1)) {
                return false;
            }
            token = ++tokens;
            begun.put(token, this);
            return true;
        }

        @Override
        String delay() {
            return token == 0
                    ? super.delay()
                    : "the operation had not finished" + (hasBuffer ? ", so the connection was aborted" : "")
                            + "; check " + events.peer() + " and the network, or allow more time";
        }

        @Override
        void withdraw(RuntimeException why) {
            if (token == 0 || !hasBuffer) {
                fail(why);
            } else if (withdrawn == null) {
                withdrawn = why;
                after(GRACE, events.endpoint()::abort);
            }
        }

        void complete(Completion completion) {
            TransportException cause = completion.failure();
            if (cause == null) {
                succeed(result.apply(completion.value()));
            } else {
                fail(withdrawn != null ? withdrawn : cause);
            }
        }
    }

    Operations(ConnectionEvents events) {
        this.events = events;
    }

    Call<@Nullable Void> transfer(Starter starter) {
        return new Operation<@Nullable Void>(waiting, starter, _ -> null, true);
    }

    Call<Long> atomic(Starter starter) {
        return new Operation<Long>(waiting, starter, value -> value, false);
    }

    Call<@Nullable Void> send(Region source, long offset, int length) {
        return new Operation<@Nullable Void>(
                events.sends, (endpoint, token) -> endpoint.send(source, offset, length, token), _ -> null, true) {
            @Override
            boolean offer(Endpoint endpoint) {
                events.requireMessages();
                MemorySegment bytes = source.segment().asSlice(offset, length);
                boolean copied = Envelope.isNeededFor(bytes);
                boolean sent = copied ? Envelope.send(endpoint, Envelope.PLAIN, 0, bytes) : super.offer(endpoint);
                events.sentData |= sent;
                if (sent && copied) {
                    succeed(null);
                }
                return sent;
            }
        };
    }

    void onCompletion(Completion completion) {
        requireNonNull(begun.remove(completion.token())).complete(completion);
    }
}
