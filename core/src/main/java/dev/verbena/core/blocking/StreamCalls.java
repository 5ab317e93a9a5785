package dev.verbena.core.blocking;

import dev.verbena.ByteStream;
import dev.verbena.TransportException;
import java.nio.ByteBuffer;

/// The reads and writes that wait on a connection's byte stream.
final class StreamCalls {
    final ByteStream bytes = ByteStream.create(_ -> advance());
    private final CallQueue<StreamCall> reads = new CallQueue<>();
    private final CallQueue<StreamCall> writes = new CallQueue<>();

    /// Moves what it can, and ends its call if that is enough.
    abstract static class StreamCall extends Call<Integer> {
        private final ConnectionEvents events;
        private final boolean isRead;

        private StreamCall(ConnectionEvents events, boolean isRead) {
            super(events.loop);
            this.events = events;
            this.isRead = isRead;
        }

        abstract void step(ByteStream stream);

        @Override
        final void start() {
            if (events.closedHere) {
                events.requireOpen();
            }
            StreamCalls calls = StreamCalls.of(events);
            events.sentData |= !isRead;
            CallQueue<StreamCall> queue = isRead ? calls.reads : calls.writes;
            queue.add(this);
            calls.advance(queue);
        }

        @Override
        final String delay() {
            return events.peer() + (isRead ? " had sent nothing" : " had no room; check that it is reading");
        }
    }

    /// Returns a connection's stream, and makes it at the first call.
    static StreamCalls of(ConnectionEvents events) {
        if (events.stream == null) {
            if (events.listening || events.sentData) {
                throw new IllegalStateException(
                        "the connection carries messages or requests; open another for a stream");
            }
            events.requireOpen();
            StreamCalls calls = new StreamCalls();
            events.stream = calls;
            events.listen();
            calls.bytes.onConnected(events.endpoint());
        }
        return events.stream;
    }

    static StreamCall read(ConnectionEvents events, ByteBuffer target) {
        return new StreamCall(events, true) {
            @Override
            void step(ByteStream stream) {
                int count = stream.read(target);
                if (count != 0 || !target.hasRemaining()) {
                    succeed(count);
                }
            }
        };
    }

    static StreamCall write(ConnectionEvents events, ByteBuffer source) {
        int length = source.remaining();
        return new StreamCall(events, false) {
            @Override
            void step(ByteStream stream) {
                var _ = stream.write(source);
                if (!source.hasRemaining()) {
                    succeed(length);
                }
            }
        };
    }

    /// It queues behind the writes, so that it ends the stream after them.
    static StreamCall shutdownOutput(ConnectionEvents events) {
        return new StreamCall(events, false) {
            @Override
            void step(ByteStream stream) {
                stream.shutdownOutput();
                succeed(0);
            }
        };
    }

    void failAll(TransportException reason) {
        reads.failAll(reason);
        writes.failAll(reason);
    }

    private void advance() {
        advance(reads);
        advance(writes);
    }

    private void advance(CallQueue<StreamCall> queue) {
        for (StreamCall call = queue.first(); call != null; call = call.isDone() ? queue.first() : null) {
            try {
                call.step(bytes);
            } catch (RuntimeException e) {
                if (e instanceof TransportException) {
                    call.events.unreported.set(null);
                }
                call.fail(e);
            }
        }
    }
}
