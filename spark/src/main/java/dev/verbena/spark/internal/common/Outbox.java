package dev.verbena.spark.internal.common;

import dev.verbena.Endpoint;
import java.util.ArrayDeque;
import java.util.Queue;

/// The messages that an endpoint had no room for. Belongs to its worker's thread.
public final class Outbox {
    private final Queue<byte[]> waiting = new ArrayDeque<>();

    public void send(Endpoint endpoint, byte[] message) {
        waiting.add(message);
        drain(endpoint);
    }

    /// Call it from `onWritable`.
    public void drain(Endpoint endpoint) {
        while (!waiting.isEmpty() && endpoint.isConnected() && endpoint.send(waiting.element())) {
            waiting.remove();
        }
    }

    public int size() {
        return waiting.size();
    }
}
