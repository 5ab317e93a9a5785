package dev.verbena.cli.serve;

import dev.verbena.Completion;
import dev.verbena.Message;
import dev.verbena.cli.Packet;

/// The server's side of one kind of conversation. A [Failure] that it throws is told to the client.
interface Service {
    void onMessage(Message message);

    default void onLargeMessage(int length) {
        throw Packet.malformed();
    }

    default void onCompletion(Completion completion) {}

    default void onWritable() {}

    /// Runs after each poll, while the worker spins.
    default void onTurn() {}

    /// Returns whether the worker should spin.
    default boolean isUrgent() {
        return false;
    }

    /// Says what the client has done, for the log.
    String summary();

    void close();
}
