package dev.verbena.bench.peers;

import dev.verbena.bench.harness.Mode;
import java.io.IOException;
import java.io.UncheckedIOException;

/// The ping-pong and the stream, for a peer that can send and receive a message of a fixed size.
abstract class MessagePeer extends JavaPeer {
    private final boolean client;
    private final boolean streaming;

    MessagePeer(boolean client, Mode mode) {
        this.client = client;
        streaming = mode != Mode.PINGPONG;
    }

    abstract void send() throws IOException, InterruptedException;

    void send(long count) throws IOException, InterruptedException {
        for (long i = 0; i < count; i++) {
            send();
        }
    }

    abstract void receive(long count) throws IOException, InterruptedException;

    /// Returns when nothing that was sent needs this side any more.
    void drain() throws IOException {}

    @Override
    final void run(long operations) {
        try {
            for (long i = 0; i < (streaming ? 1 : operations); i++) {
                turn(streaming ? operations : 1);
            }
            drain();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private void turn(long messages) throws IOException, InterruptedException {
        if (client) {
            send(messages);
            receive(1);
        } else {
            receive(messages);
            send();
        }
    }
}
