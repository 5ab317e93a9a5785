package dev.verbena.lab;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/// Kafka's own brokers, from the jars on this JVM's class path, on the loopback of a network namespace.
public final class KafkaCluster implements AutoCloseable {
    private static final String CLUSTER_ID = "VerbenaVerbenaVerbenaA";
    private static final int FIRST_PORT = 9090;
    private static final int FIRST_CONTROLLER_PORT = 9190;

    private final Network network;
    private final Path folder;
    private final Child[] brokers;

    /// Formats the nodes, each of which is a broker and a controller.
    ///
    /// @param settings further lines for every node. The clients' listener is named `CLIENTS`.
    public KafkaCluster(Network network, Path folder, int size, String settings) {
        this.network = network;
        this.folder = folder;
        brokers = new Child[size];
        for (int node = 0; node < size; node++) {
            configure(node, settings);
            Child.run(network.inside(quiet(new Jvm().quickStart())
                            .command("kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", fileOf(node))))
                    .successfully();
        }
    }

    /// Leaves only errors in the log of a broker or a client.
    public static Jvm quiet(Jvm jvm) {
        return jvm.property("org.slf4j.simpleLogger.defaultLogLevel", "error");
    }

    public String bootstrapServers() {
        return IntStream.range(0, brokers.length)
                .mapToObj(node -> "127.0.0.1:" + (FIRST_PORT + node))
                .collect(joining(","));
    }

    /// Starts a node, and does not wait for it.
    public Child start(int node, Jvm jvm) {
        return start(node, jvm, UnaryOperator.identity());
    }

    public Child start(int node, Jvm jvm, UnaryOperator<List<String>> wrapper) {
        List<String> command = quiet(jvm).option("-Xmx512m").command("kafka.Kafka", fileOf(node));
        brokers[node] = Child.start(network.inside(wrapper.apply(command)));
        return brokers[node];
    }

    public Child broker(int node) {
        return brokers[node];
    }

    /// Waits until a node takes clients.
    public void await(int node) {
        network.awaitListener(FIRST_PORT + node, brokers[node]);
    }

    /// Stops a node as an operator would.
    public void stop(int node) {
        brokers[node].signal("TERM");
        brokers[node].finish();
    }

    @Override
    public void close() {
        for (Child broker : brokers) {
            if (broker != null) {
                broker.close();
            }
        }
    }

    private Path fileOf(int node) {
        return folder.resolve(node + ".properties");
    }

    private void configure(int node, String settings) {
        String voters = IntStream.range(0, brokers.length)
                .mapToObj(each -> each + "@127.0.0.1:" + (FIRST_CONTROLLER_PORT + each))
                .collect(joining(","));
        String text = """
                process.roles=broker,controller
                node.id=%1$d
                controller.quorum.voters=%2$s
                controller.listener.names=CONTROLLER
                inter.broker.listener.name=CLIENTS
                listener.security.protocol.map=CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT
                listeners=CLIENTS://:%3$d,CONTROLLER://127.0.0.1:%4$d
                advertised.listeners=CLIENTS://127.0.0.1:%3$d
                log.dirs=%5$s
                log.cleaner.dedupe.buffer.size=4000000
                offsets.topic.replication.factor=%6$d
                offsets.topic.num.partitions=1
                group.initial.rebalance.delay.ms=0
                """.formatted(
                        node,
                        voters,
                        FIRST_PORT + node,
                        FIRST_CONTROLLER_PORT + node,
                        folder.resolve("logs-" + node),
                        brokers.length);
        try {
            Files.writeString(fileOf(node), text + settings);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
