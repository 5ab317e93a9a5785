package dev.verbena.contract.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Counters;
import dev.verbena.Endpoint;
import dev.verbena.Lane;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/// Takes a rail of a new two-rail connection down in mid-copy.
///
/// @param down takes the client's device of that name down
record RailLoss(Ends ends, Consumer<String> down) {
    /// Nothing may be lost, and the connection goes on.
    void ofTheMemoryRail(int seed) {
        Endpoint client = connect();
        Lane victim = client.counters().rails().stream()
                .map(Counters.Rail::lane)
                .filter(lane -> !lane.device().equals(ends.client.messageLane().device()))
                .findFirst()
                .orElseThrow();
        try (CheckedCopy copy = new CheckedCopy(ends)) {
            int failed = copy.run(
                    new Random(seed),
                    () -> down.accept(victim.device()),
                    () -> client.lanes().size() == 2 || ends.client.failure != null);
            assertThat(ends.client.failure).as("at seed %d", seed).isNull();
            assertThat(failed).as("failed operations at seed %d", seed).isZero();
        }
        assertThat(client.lanes()).doesNotContain(victim);
        assertThat(client.counters().rails())
                .filteredOn(rail -> rail.failure() != null)
                .singleElement()
                .satisfies(rail -> assertThat(rail.failure()).contains("port 1 went down"));
        ends.until(() -> client.send(new byte[8]));
        ends.until(() -> ends.server.messages == 1);
    }

    /// The connection fails with the reason, and every operation is reported.
    void ofTheMessageRail(int seed) {
        connect();
        String victim = ends.client.messageLane().device();
        try (CheckedCopy copy = new CheckedCopy(ends)) {
            var _ = copy.run(new Random(seed), () -> down.accept(victim), () -> ends.client.failure != null);
        }
        ends.until(() -> ends.server.failure != null);
        assertThat(List.of(ends.client.failure, ends.server.failure))
                .allSatisfy(failure -> assertThat(failure).hasMessageContaining("port 1 went down"));
    }

    private Endpoint connect() {
        assertThat(ends.connect().client.failure).isNull();
        assertThat(ends.client.endpoint.counters().rails())
                .as("the rails, without %s", ends.client.endpoint.passedOver())
                .hasSize(2);
        return ends.client.endpoint;
    }
}
