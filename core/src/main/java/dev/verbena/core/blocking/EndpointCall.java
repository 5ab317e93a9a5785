package dev.verbena.core.blocking;

import dev.verbena.Endpoint;
import org.jspecify.annotations.Nullable;

/// A call that an endpoint may have no room for. Those of one queue start in order.
abstract class EndpointCall<T extends @Nullable Object> extends Call<T> {
    final ConnectionEvents events;
    private final CallQueue<EndpointCall<?>> waiting;

    EndpointCall(ConnectionEvents events, CallQueue<EndpointCall<?>> waiting) {
        super(events.loop);
        this.events = events;
        this.waiting = waiting;
    }

    /// Returns false if the endpoint has no room.
    abstract boolean offer(Endpoint endpoint);

    static void startAll(CallQueue<EndpointCall<?>> queue) {
        for (EndpointCall<?> call = queue.first(); call != null; call = queue.first()) {
            try {
                if (!call.offer(call.events.endpoint())) {
                    call.events.refused(queue);
                    return;
                }
            } catch (RuntimeException e) {
                call.fail(e);
            }
            if (call.queue != null) {
                queue.remove(call);
            }
        }
    }

    @Override
    void start() {
        events.requireOpen();
        if (!waiting.isEmpty() || !offer(events.endpoint())) {
            waiting.add(this);
            events.refused(waiting);
        }
    }

    @Override
    final void push() {
        if (events.end == null) {
            events.endpoint().push();
        }
    }

    @Override
    String delay() {
        return events.peer() + " had no room; check that it is receiving";
    }
}
