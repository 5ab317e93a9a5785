package dev.verbena.nio;

import static dev.verbena.nio.Agents.ask;
import static dev.verbena.nio.Agents.logOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Network;
import dev.verbena.nio.programs.Crowd;
import dev.verbena.nio.programs.Peer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Which connections move, what the operator is told, and what a peer sees when the other's process ends.
@Tag("slow")
class PeersTest {
    private static final String LOOPBACK = "127.0.0.1";
    private static final String SUBNET = "192.0.2.0/24";

    /// More than the reader's side holds, so that some of it is still with the writer.
    private static final int LARGE = 6 << 20;

    private final List<Child> children = new ArrayList<>();
    private Child server;
    private Child client;

    @AfterEach
    void close() {
        children.forEach(Child::close);
    }

    @Test
    void whatWasWrittenArrivesThoughTheWriterNeverCallsAgainOrExits() {
        assertMoves(peer(Agents.eager()), peer(Agents.eager()));

        assertThat(ask(client, "write 200000")).isEqualTo("200000");
        assertThat(ask(server, "read 200000")).isEqualTo("200000");

        client.writeLine("write " + LARGE);
        client.endInput();
        assertThat(ask(server, "drain")).isEqualTo("end after " + LARGE);
        assertThat(logOf(client)).contains(" to 127.0.0.1:", "moved to shm");
        assertThat(logOf(server)).contains(" from 127.0.0.1:", "moved to shm");
    }

    @Test
    void aKilledWriterShowsAsAReset() {
        assertMoves(peer(Agents.eager()), peer(Agents.eager()));
        ask(client, "write 1000");
        client.kill();

        assertThat(ask(server, "drain")).startsWith("java.net.SocketException: Connection reset");
        assertThat(logOf(server)).contains("broke: ");
    }

    @Test
    void aServerWithoutTheAgentGetsOnlyTheClientsBytes() {
        assertStays(peer(Agents.without()), peer(Agents.eager()), true);
        assertThat(logOf(client)).contains("on TCP: no agent answered");
    }

    @Test
    void aClientWithoutTheAgentGetsOnlyTheServersBytes() {
        assertStays(peer(Agents.eager()), peer(Agents.without()), false);
        ask(server, "close");
        assertThat(logOf(server)).contains("on TCP: the client has no agent");
    }

    @Test
    void aQuietConnectionIsNotWorthMoving() {
        assertStays(peer(Agents.with()), peer(Agents.with().property("verbena.nio.after", 100_000)), false);
        ask(client, "close");
        assertThat(logOf(client)).contains("on TCP: it carried too little");
    }

    @ParameterizedTest
    @CsvSource({"verbena.nio.max.connections, 1, 1024", "ulimit -n, 1024, 200"})
    void aCrowdMovesOnlyAsFarAsItLeavesTheProgramRoom(String remedy, int most, int descriptors) {
        // Each jar on the class path would take a descriptor.
        List<String> java = Agents.eager()
                .classPath(Agents.JAR.resolveSibling("test-classes").toString())
                .property("verbena.nio.max.connections", 2 * most)
                .command(Crowd.class, 60);

        Child.Result result = Child.run(Stream.concat(Stream.of("prlimit", "--nofile=" + descriptors), java.stream())
                .toList());

        assertThat(result.successfully()).isEqualTo("every byte came, and a later connection moved");
        assertThat(result.err()).contains("connections have moved", remedy);
    }

    @Test
    void anExcludedPortStays() {
        assertStays(
                peer(Agents.eager()),
                peer(Agents.eager().property("verbena.nio.exclude.ports", " 80, 1024-65535")),
                true);
        assertThat(logOf(client)).contains("on TCP: verbena.nio.exclude.ports names its port");
    }

    @Test
    void endsWithNoTransportInCommonStay() {
        assertStays(peer(Agents.eager().property("verbena.transport", "tcp")), peer(Agents.eager()), true);
        assertThat(logOf(server)).contains("on TCP: there is no transport but tcp");
        assertThat(logOf(client)).contains("on TCP: the server's agent refused");
    }

    /// The kernel turns the client's address into another, so the ends see different connections but the same door.
    @Test
    void aConnectionThroughNatStays() {
        try (Network network = new Network()) {
            String rule = "table ip lab { chain out { type nat hook postrouting priority 100; snat to 127.0.0.2; }; }";
            Child.run(network.inside(List.of("nft", rule))).successfully();

            assertStays(
                    start(network.inside(Agents.eager().command(Peer.class))),
                    start(network.inside(Agents.eager().command(Peer.class))),
                    true);
            assertThat(logOf(client)).contains("a proxy or NAT lies between");
        }
    }

    @Test
    void anotherUsersDoorIsNotUsed() {
        assumeTrue(System.getProperty("user.name").equals("root"), "only root can become another user");
        // The stranger may read any file, or it could not load our classes.
        List<String> stranger =
                List.of("setpriv", "--reuid=65533", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search");

        assertStays(
                start(Stream.concat(stranger.stream(), Agents.eager().command(Peer.class).stream())
                        .toList()),
                peer(Agents.eager()),
                true);
        assertThat(logOf(client)).contains("on TCP: the server's door is not trusted");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "192.0.2.0/24    | the very same secret | moved to ",
                "192.0.2.0/24    | quite another secret | secret",
                "192.0.2.0/24    | ''                   | there is no secret",
                "198.51.100.0/24 | the very same secret | outside verbena.nio.subnets"
            })
    void acrossHostsItNeedsTheSubnetAndTheSecret(String subnet, String secret, String logged) {
        try (Network near = new Network();
                Network far = near.neighbor()) {
            server = start(far.inside(onHost(SUBNET, "the very same secret")));
            client = start(near.inside(onHost(subnet, secret)));
            boolean moves = logged.startsWith("moved");

            assertThat(chat("0.0.0.0", Network.FAR, true)).isEqualTo(moves ? "moved" : "on TCP");
            // The program may still have the UDP port that the door was using.
            assertThat(ask(server, "udp")).isEqualTo("true");
            assertThat(logOf(client)).contains(logged);
        }
    }

    /// Between hosts, the new transport can overtake TCP's reset.
    @Test
    void aResetThatTcpLosesIsStillAReset() {
        try (Network near = new Network();
                Network far = near.neighbor()) {
            server = start(far.inside(onHost(SUBNET, "the very same secret")));
            client = start(near.inside(onHost(SUBNET, "the very same secret")));
            assertThat(chat("0.0.0.0", Network.FAR, true)).isEqualTo("moved");
            String rule =
                    "table ip lab { chain in { type filter hook input priority 0; tcp flags & rst == rst drop; }; }";
            Child.run(far.inside(List.of("nft", rule))).successfully();

            ask(client, "reset");

            assertThat(ask(server, "drain")).startsWith("java.net.SocketException: Connection reset");
        }
    }

    @Test
    void aBadSettingIsExplainedAndTheProgramRuns() {
        assertStays(peer(Agents.eager()), peer(Agents.eager().property("verbena.nio.subnets", "10.1/16")), false);
        assertThat(logOf(client)).hasLineCount(1).contains("stands aside", "-Dverbena.nio.subnets", "10.1.0.0/16");
    }

    @Test
    void anOlderJdkLogsOneLineAndRuns() throws IOException {
        Path older;
        try (Stream<Path> all =
                Files.list(Path.of(Jvm.java()).resolve("../../..").normalize())) {
            older = all.filter(home -> home.getFileName().toString().matches(".*-(11|17|21)-.*"))
                    .map(home -> home.resolve("bin/java"))
                    .filter(Files::isExecutable)
                    .findFirst()
                    .orElse(null);
        }
        assumeTrue(older != null, "no older JDK lies beside this one");

        Child.Result result = Child.run(List.of(older.toString(), "-javaagent:" + Agents.JAR, "--version"));

        assertThat(result.successfully()).contains("Runtime Environment");
        assertThat(result.err()).hasLineCount(1).contains("stands aside", "it needs JDK 25");
    }

    private static List<String> onHost(String subnet, String secret) {
        List<String> command =
                Agents.eager().property("verbena.nio.subnets", subnet).command(Peer.class);
        return Stream.concat(Stream.of("env", "VERBENA_SECRET=" + secret), command.stream())
                .toList();
    }

    private void assertMoves(Child listening, Child connecting) {
        server = listening;
        client = connecting;
        assertThat(chat(LOOPBACK, LOOPBACK, true)).isEqualTo("moved");
    }

    private void assertStays(Child listening, Child connecting, boolean clientAsks) {
        server = listening;
        client = connecting;
        assertThat(chat(LOOPBACK, LOOPBACK, clientAsks)).isEqualTo("on TCP");
    }

    /// Chats until the connection has moved or, if it should, until the client has given up.
    private String chat(String listenOn, String connectTo, boolean decided) {
        ask(client, "connect " + connectTo + " " + ask(server, "listen " + listenOn + " 0"));
        server.writeLine("echo");
        String outcome;
        long deadline = System.nanoTime() + 40_000_000_000L;
        do {
            outcome = ask(client, "chat 300");
        } while (outcome.equals("on TCP")
                && decided
                && !client.errors().contains("stays on TCP")
                && System.nanoTime() < deadline);
        ask(client, "bye");
        assertThat(server.readLine()).isEqualTo("echoed");
        return outcome;
    }

    private Child peer(Jvm jvm) {
        return start(jvm.command(Peer.class));
    }

    private Child start(List<String> command) {
        children.add(Child.start(command));
        return children.getLast();
    }
}
