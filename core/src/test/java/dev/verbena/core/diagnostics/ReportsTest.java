package dev.verbena.core.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.Worker;
import dev.verbena.core.Loopback;
import dev.verbena.core.Loopback.End;
import dev.verbena.core.Loopback.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import java.util.stream.Collectors;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// What an operator can see.
class ReportsTest {
    @RegisterExtension
    final Loopback lab = new Loopback();

    private final Server server = new Server(lab.worker(Loopback.builder().transports("tcp")));
    private final Worker worker = lab.worker(Loopback.builder());

    private void connectAndLoseThePeer() {
        End client = lab.connect(worker, server);
        server.accepted.getLast().endpoint.abort();
        lab.until(() -> client.closed);
    }

    @Test
    void countersAddUp() {
        End client = lab.connect(worker, server);
        Share share = server.worker.fabric().allocate(100).share(Access.READ_WRITE);
        RemoteRegion remote = client.endpoint.remote(share.key());
        Region local = worker.fabric().allocate(100);
        client.endpoint.send(local.segment(), 0, 3, local.segment(), 0, 4);
        client.endpoint.write(local, 0, remote, 0, 20, 0);
        client.endpoint.read(local, 0, remote, 0, 30, 0);
        client.endpoint.fetchAndAdd(remote, 0, 1, 0);
        client.endpoint.flush(0);
        lab.until(() -> client.completions.size() == 4);
        share.close();
        client.endpoint.read(local, 0, remote, 0, 30, 0);
        lab.until(() -> client.completions.size() == 5);

        Lane lane = client.endpoint.lane(Lane.Role.MEMORY);
        assertThat(client.endpoint.counters())
                .isEqualTo(new CountersSnapshot(
                        1, 7, 0, 0, 4, 1, 30, 20, 0, List.of(new CountersSnapshot.Rail(lane, 50, null))));
        assertThat(server.accepted.getLast().endpoint.counters())
                .isEqualTo(new CountersSnapshot(
                        0, 0, 1, 7, 0, 0, 0, 0, 0, List.of(new CountersSnapshot.Rail(lane, 0, null))));
        while (client.endpoint.send(local.segment())) {
            assertThat(client.endpoint.counters().refusals()).isZero();
        }
        assertThat(client.endpoint.counters().refusals()).isOne();
    }

    @Test
    void theLogTellsTheStory() {
        List<String> lines = new ArrayList<>();
        Logger logger = Logger.getLogger("dev.verbena");
        Handler recorder = new StreamHandler() {
            @Override
            public synchronized void publish(LogRecord entry) {
                lines.add(entry.getMessage());
            }
        };
        logger.setLevel(Level.FINE);
        logger.addHandler(recorder);
        try {
            connectAndLoseThePeer();
        } finally {
            logger.removeHandler(recorder);
            logger.setLevel(null);
        }
        assertThat(String.join("\n", lines))
                .containsSubsequence(
                        "connected to", "messages over tcp", "passed over shm", "the peer gave up", "messagesSent=0");
    }

    @Test
    void flightRecorderHasEachKindOfEvent(@TempDir Path folder) throws IOException {
        try (Recording recording = new Recording()) {
            recording.start();
            connectAndLoseThePeer();
            recording.dump(folder.resolve("events.jfr"));
        }
        Map<String, List<RecordedEvent>> events = RecordingFile.readAllEvents(folder.resolve("events.jfr")).stream()
                .collect(Collectors.groupingBy(event -> event.getEventType().getName()));

        assertThat(events.get("dev.verbena.Connect"))
                .hasSize(2)
                .allMatch(event -> event.getDuration("handshake").isPositive())
                .anyMatch(event -> event.getBoolean("initiator")
                        && event.getString("peer").endsWith(":" + server.address.getPort()));
        assertThat(events.get("dev.verbena.TransportChosen"))
                .extracting(event -> event.getString("transport"))
                .containsOnly("tcp");
        assertThat(events.get("dev.verbena.Fallback"))
                .allMatch(event -> event.getString("transport").equals("shm")
                        && event.getString("reason").contains("not allowed"));
        assertThat(events.get("dev.verbena.Failure"))
                .extracting(event -> event.getString("kind"))
                .containsExactlyInAnyOrder("CANCELLED", "PEER_LOST");
    }
}
