package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/// A connection's plain messages that wait for a call, or its calls that wait for a message.
final class Receives {
    /// With this much waiting, the peer is held back. Each message counts as a little more than its bytes.
    private static final int MOST_BYTES = 1 << 20;

    private static final int OVERHEAD = 32;

    private final ConnectionEvents events;
    private final ArrayDeque<byte[]> messages = new ArrayDeque<>(0);
    private final CallQueue<Receive<?>> waiting = new CallQueue<>();
    private long bytes;
    private boolean full;
    private boolean closedByPeer;

    /// A program that received into a region will probably do so again, so a large message waits for it.
    private boolean expectsRegion;

    /// The length of the large message that waits for a region, or 0.
    private int announced;

    /// The first of the calls, if the endpoint is filling its region.
    private @Nullable IntoRegion filling;

    private abstract class Receive<T extends @Nullable Object> extends Call<T> {
        Receive() {
            super(events.loop);
        }

        /// Each returns false if the message does not fit, and has then failed the call.
        abstract boolean take(Message message, int from);

        abstract boolean take(byte[] message);

        abstract void takeEnd();

        @Override
        final void start() {
            events.requireMessages();
            expectsRegion = this instanceof IntoRegion;
            if (!messages.isEmpty()) {
                if (take(messages.getFirst())) {
                    bytes -= messages.removeFirst().length + OVERHEAD;
                    full &= bytes > MOST_BYTES / 2;
                }
            } else if (closedByPeer && !events.closedHere) {
                takeEnd();
            } else {
                events.requireOpen();
                waiting.add(this);
                placeAnnounced();
            }
            events.listen();
        }

        @Override
        final String delay() {
            return equals(filling)
                    ? "a message from " + events.peer()
                            + " was only partly there, so the connection was aborted; allow more time"
                    : "no message had come from " + events.peer();
        }
    }

    private final class IntoArray extends Receive<byte @Nullable []> {
        @Override
        boolean take(Message message, int from) {
            return take(Envelope.copyOf(message, from));
        }

        @Override
        boolean take(byte[] message) {
            succeed(message);
            return true;
        }

        @Override
        void takeEnd() {
            succeed(null);
        }
    }

    private final class IntoRegion extends Receive<Integer> {
        private final Region region;
        private final long offset;
        private final MemorySegment room;
        private @Nullable RuntimeException withdrawn;

        IntoRegion(Region region, long offset, int capacity) {
            this.region = region;
            this.offset = offset;
            room = region.segment().asSlice(offset, capacity);
            if (room.isReadOnly()) {
                throw new IllegalArgumentException("the region is read-only; receive into another");
            }
        }

        @Override
        boolean take(Message message, int from) {
            return take(message.segment().asSlice(from));
        }

        @Override
        boolean take(byte[] message) {
            return take(MemorySegment.ofArray(message));
        }

        @Override
        void takeEnd() {
            succeed(-1);
        }

        @Override
        void withdraw(RuntimeException why) {
            if (!equals(filling)) {
                fail(why);
            } else if (withdrawn == null) {
                withdrawn = why;
                after(Operations.GRACE, events.endpoint()::abort);
            }
        }

        private boolean take(MemorySegment message) {
            try {
                requireRoom(message.byteSize());
                if (!message.isNative() || message.address() != room.address()) {
                    room.copyFrom(message);
                }
                succeed((int) message.byteSize());
                return true;
            } catch (IllegalArgumentException | IllegalStateException misuse) {
                fail(misuse);
                return false;
            }
        }

        private void requireRoom(long length) {
            if (length > room.byteSize()) {
                throw new IllegalArgumentException("the next message has " + length + " bytes, and the capacity is "
                        + room.byteSize() + "; receive it with a larger one");
            }
        }
    }

    Receives(ConnectionEvents events) {
        this.events = events;
    }

    Call<byte @Nullable []> intoArray() {
        return new IntoArray();
    }

    Call<Integer> intoRegion(Region region, long offset, int capacity) {
        return new IntoRegion(region, offset, capacity);
    }

    boolean wantsPause() {
        return full || announced > 0;
    }

    void onLargeMessage(int length) {
        // With requests about it may be one of those, or a reply, which no call to receive would come for.
        announced = events.requests.wereMade() || events.replies != null ? 0 : length;
        placeAnnounced();
        events.updatePause();
    }

    /// Lets a large message come without a region, because a reply may be behind it.
    void giveUpAnnounced() {
        announced = 0;
    }

    void onMessage(Message message, int from) {
        filling = null;
        for (Receive<?> call = waiting.first(); call != null; call = waiting.first()) {
            if (call.take(message, from)) {
                return;
            }
        }
        messages.add(Envelope.copyOf(message, from));
        bytes += messages.getLast().length + OVERHEAD;
        if (bytes > MOST_BYTES) {
            full = true;
            events.updatePause();
        }
    }

    /// Notes that a message was a request or a reply, so that a region which it went to is free again.
    void onOtherMessage() {
        IntoRegion call = filling;
        filling = null;
        if (call != null && call.withdrawn != null) {
            call.fail(call.withdrawn);
        }
    }

    void onClosed(boolean byPeer, TransportException reason) {
        closedByPeer = byPeer;
        if (filling != null) {
            filling.fail(filling.withdrawn != null ? filling.withdrawn : reason);
            filling = null;
        }
        while (byPeer && !waiting.isEmpty()) {
            requireNonNull(waiting.first()).takeEnd();
        }
        if (!waiting.isEmpty()) {
            events.unreported.set(null);
        }
    }

    /// Fails the calls that wait. One whose region is being filled must wait for the endpoint to close.
    void failAll(TransportException reason) {
        if (filling != null && filling.queue != null) {
            waiting.remove(filling);
        }
        waiting.failAll(reason);
    }

    void discard() {
        messages.clear();
    }

    private void placeAnnounced() {
        while (announced > 0 && waiting.first() instanceof IntoRegion call) {
            try {
                // A message that only its envelope makes too long is copied instead.
                if (announced - Envelope.SIZE > call.room.byteSize()) {
                    call.requireRoom(announced);
                }
                if (announced <= call.room.byteSize()) {
                    events.endpoint().receiveInto(call.region, call.offset);
                    filling = call;
                }
                announced = 0;
            } catch (IllegalArgumentException | IllegalStateException misuse) {
                call.fail(misuse);
            }
        }
        if (!waiting.isEmpty() || !expectsRegion) {
            announced = 0;
        }
    }
}
