package dev.verbena.core.blocking;

import dev.verbena.TransportException;
import org.jspecify.annotations.Nullable;

/// Calls that wait their turn. A call that ends leaves it at once, wherever it stands.
final class CallQueue<C extends Call<?>> {
    /// A blocking call holds a thread, but nothing else would hold back a program that ignores its futures.
    private static final int MOST = 1 << 20;

    private @Nullable Call<?> first;
    private @Nullable Call<?> last;
    private int size;

    boolean isEmpty() {
        return first == null;
    }

    @SuppressWarnings("unchecked") // Only `add` puts calls here.
    @Nullable
    C first() {
        return (C) first;
    }

    void add(C call) {
        if (size == MOST) {
            throw new TransportException(
                    TransportException.Kind.RESOURCE,
                    MOST + " calls are waiting on this connection; wait for their futures before making more");
        }
        size++;
        call.queue = this;
        call.previous = last;
        if (last == null) {
            first = call;
        } else {
            last.next = call;
        }
        last = call;
    }

    void remove(Call<?> call) {
        size--;
        if (call.previous == null) {
            first = call.next;
        } else {
            call.previous.next = call.next;
        }
        if (call.next == null) {
            last = call.previous;
        } else {
            call.next.previous = call.previous;
        }
        call.queue = null;
        call.previous = null;
        call.next = null;
    }

    void failAll(RuntimeException cause) {
        while (first != null) {
            first.fail(cause);
        }
    }
}
