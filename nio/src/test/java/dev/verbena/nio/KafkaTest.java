package dev.verbena.nio;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.KafkaCluster;
import dev.verbena.lab.Model;
import dev.verbena.lab.Network;
import dev.verbena.nio.programs.KafkaTraffic;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/// Kafka as it comes from Maven Central, with every byte checked.
@Tag("slow")
@Timeout(1200)
class KafkaTest {
    private static final int NODES = 3;

    @AutoClose
    private final Network network = new Network();

    @TempDir
    private Path folder;

    @Test
    void aBrokerAProducerAndAConsumerMove() {
        assertOneBrokerMoves("", "", UnaryOperator.identity(), "shm");
    }

    @Test
    @Exhaustive
    void theyMoveToVerbsOnTheModel() {
        try (Model model = new Model("roce").with("VERBENA_TRANSPORT", "verbs")) {
            assertOneBrokerMoves("", "", model::inside, "verbs");
        }
    }

    @Test
    @Exhaustive
    void theyMoveWithTls() {
        Path store = folder.resolve("store.p12");
        String generate = "\"$0\" -genkeypair -keyalg EC -dname CN=kafka -ext san=ip:127.0.0.1 -storepass password"
                + " -keystore \"$1\"";
        String keytool = Path.of(Jvm.java()).resolveSibling("keytool").toString();
        Child.run(List.of("sh", "-c", generate, keytool, store.toString())).successfully();
        String stores = """
                ssl.keystore.location=%1$s
                ssl.keystore.password=password
                ssl.truststore.location=%1$s
                ssl.truststore.password=password
                """.formatted(store);

        assertOneBrokerMoves(
                stores + "listener.security.protocol.map=CLIENTS:SSL,CONTROLLER:SSL",
                stores + "security.protocol=SSL",
                UnaryOperator.identity(),
                "shm");
    }

    @Test
    @Exhaustive
    void aRollingRestartAddsTheAgentAndAKilledBrokerLosesNothing() {
        try (KafkaCluster cluster = new KafkaCluster(network, folder, NODES, "min.insync.replicas=2")) {
            for (int node = 0; node < NODES; node++) {
                cluster.start(node, Agents.without());
            }
            try (Child client = client(cluster, NODES, "", UnaryOperator.identity())) {
                Traffic traffic = new Traffic(network, client);
                traffic.assertStaysOnTcp();
                for (int node = 0; node < NODES; node++) {
                    cluster.stop(node);
                    traffic.batch();
                    restart(cluster, node, traffic);
                }
                // Each byte is produced, copied to two replicas and consumed.
                traffic.assertLeavesTcp();

                for (int node = 0; node < NODES; node++) {
                    assertThat(cluster.broker(node).errors()).contains("moved to shm");
                    client.writeLine("go");
                    client.writeLine("go");
                    client.readLine();
                    cluster.broker(node).kill();
                    client.readLine();
                    restart(cluster, node, traffic);
                    traffic.assertLeavesTcp();
                }
                assertThat(Agents.logOf(client)).contains("moved to shm", " broke: ");
            }
        }
    }

    private static void restart(KafkaCluster cluster, int node, Traffic traffic) {
        cluster.start(node, Agents.with());
        traffic.batch();
        cluster.await(node);
        assertThat(Agents.ask(traffic.client(), "in-sync")).isEqualTo("in sync");
    }

    private void assertOneBrokerMoves(
            String brokerSettings, String clientSettings, UnaryOperator<List<String>> wrapper, String transport) {
        try (KafkaCluster cluster = new KafkaCluster(network, folder, 1, brokerSettings)) {
            Child broker = cluster.start(0, Agents.with(), wrapper);
            try (Child client = client(cluster, 1, clientSettings, wrapper)) {
                cluster.await(0);
                new Traffic(network, client).assertLeavesTcp();
                assertThat(Agents.logOf(client)).contains("moved to " + transport);
                assertThat(broker.errors()).doesNotContain("ERROR", " broke: ");
            }
        }
    }

    private Child client(KafkaCluster cluster, int brokers, String settings, UnaryOperator<List<String>> wrapper) {
        String all = "bootstrap.servers=" + cluster.bootstrapServers() + "\n" + settings;
        return Child.start(network.inside(
                wrapper.apply(KafkaCluster.quiet(Agents.with()).command(KafkaTraffic.class, brokers, all))));
    }
}
