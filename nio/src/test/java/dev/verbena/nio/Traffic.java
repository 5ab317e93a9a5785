package dev.verbena.nio;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Network;
import java.time.Duration;

/// A client that sends a batch for each line, and the namespace whose packets tell whether that crossed TCP.
record Traffic(Network network, Child client) {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    /// Sends a batch, and returns the bytes in packets for each byte of it. A trip each way makes 2.
    double batch() {
        long before = network.bytesReceived();
        long payload = Long.parseLong(Agents.ask(client, "go"));
        return (double) (network.bytesReceived() - before) / (double) payload;
    }

    /// Sends batches until three in a row have left TCP.
    void assertLeavesTcp() {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (int inRow = 0; inRow < 3; ) {
            double share = batch();
            inRow = share < 0.02 ? inRow + 1 : 0;
            assertThat(deadline - System.nanoTime())
                    .as("the time left, with %s of the bytes on TCP: %s", share, client)
                    .isPositive();
        }
    }

    void assertStaysOnTcp() {
        for (int i = 0; i < 5; i++) {
            assertThat(batch()).isGreaterThan(1);
        }
    }
}
