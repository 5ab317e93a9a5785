package dev.verbena.examples.release;

import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/// A handler that keeps a line on how its connection went.
///
/// The line is `closed on [LANES], passed over {REASONS}`, or a kind of failure and its message.
abstract class Outcome implements EndpointHandler {
    private String choice;
    private String line;

    static void until(Worker worker, BooleanSupplier condition) {
        long deadline = System.nanoTime() + Duration.ofSeconds(45).toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("still waiting");
            }
            worker.await(Duration.ofMillis(20));
        }
    }

    final boolean hasEnded() {
        return line != null;
    }

    final String await(Worker worker) {
        until(worker, this::hasEnded);
        return line;
    }

    @Override
    public void onConnected(Endpoint endpoint) {
        choice = endpoint.lanes().stream().map(Lane::transport).toList() + ", passed over " + endpoint.passedOver();
    }

    @Override
    public final void onClosed(Endpoint endpoint, TransportException cause) {
        line = cause == null ? "closed on " + choice : cause.kind() + " " + cause.getMessage();
    }
}
