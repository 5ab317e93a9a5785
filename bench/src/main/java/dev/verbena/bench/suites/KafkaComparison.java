package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.Row.Figure;
import dev.verbena.bench.peers.KafkaLoad;
import dev.verbena.ffi.Undo;
import dev.verbena.lab.Child;
import dev.verbena.lab.KafkaCluster;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/// One Kafka broker and its clients with the agent, taking turns with the same without it.
final class KafkaComparison {
    private static final int WARM_ROUNDS = 16;
    private static final int BULK_RECORDS = 8192;
    private static final int LONE_RECORDS = 1000;

    /// Keeps the log small enough to stay in memory.
    private static final String RETENTION = """
            log.segment.bytes=67108864
            log.retention.bytes=200000000
            log.retention.check.interval.ms=500
            log.initial.task.delay.ms=0
            log.segment.delete.delay.ms=0
            """;

    private record Turn(double secondsPerGigabyte, double micros) {}

    private record Setup(Child broker, Child client) {
        static Setup start(boolean agent, Options options, Undo running) throws IOException {
            Path folder = Files.createTempDirectory(Lab.root().resolve("bench/target"), "kafka");
            running.add(() -> Child.run(List.of("rm", "-r", folder.toString())));
            Network network = new Network();
            running.add(network::close);
            KafkaCluster cluster = new KafkaCluster(network, folder, 1, RETENTION);
            running.add(cluster::close);
            Child broker = cluster.start(0, AgentSuite.jvm(agent, options));
            cluster.await(0);
            Child client = Child.start(network.inside(KafkaCluster.quiet(AgentSuite.jvm(agent, options))
                    .command(KafkaLoad.class, cluster.bootstrapServers())));
            running.add(client::close);
            return new Setup(broker, client);
        }

        Turn turn() {
            Duration before = processorTime();
            ask("bulk " + BULK_RECORDS);
            double nanos = (double) processorTime().minus(before).toNanos();
            return new Turn(
                    nanos / BULK_RECORDS / KafkaLoad.BULK_RECORD,
                    Double.parseDouble(ask("lone " + LONE_RECORDS)) / 1000);
        }

        private String ask(String line) {
            client.writeLine(line);
            return client.readLine();
        }

        private Duration processorTime() {
            return Stream.of(broker, client)
                    .map(child -> ProcessHandle.of(child.pid())
                            .flatMap(process -> process.info().totalCpuDuration())
                            .orElseThrow())
                    .reduce(Duration.ZERO, Duration::plus);
        }
    }

    private KafkaComparison() {}

    static List<Figure> measure(Options options) throws IOException {
        List<Turn> ours = new ArrayList<>();
        List<Turn> ratios = new ArrayList<>();
        for (int launch = 0; launch < options.launches(); launch++) {
            try (Undo running = new Undo()) {
                Setup agent = Setup.start(true, options, running);
                Setup plain = Setup.start(false, options, running);
                for (int round = -WARM_ROUNDS; round < options.rounds(); round++) {
                    Turn with = agent.turn();
                    Turn without = plain.turn();
                    if (round >= 0) {
                        ours.add(with);
                        ratios.add(new Turn(
                                with.secondsPerGigabyte / without.secondsPerGigabyte, with.micros / without.micros));
                    }
                }
            }
        }
        return List.of(
                new Figure(
                        "Processor time of broker and clients, s for each GB", median(ours, Turn::secondsPerGigabyte)),
                new Figure("The same, over the time without the agent", median(ratios, Turn::secondsPerGigabyte)),
                new Figure("A lone record's median latency, us", median(ours, Turn::micros)),
                new Figure("The same, over the latency without the agent", median(ratios, Turn::micros)));
    }

    private static double median(List<Turn> turns, ToDoubleFunction<Turn> figure) {
        return turns.stream().mapToDouble(figure).sorted().toArray()[turns.size() / 2];
    }
}
