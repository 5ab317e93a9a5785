package dev.verbena.nio;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.lab.Network;
import dev.verbena.nio.programs.GrpcEcho;
import dev.verbena.nio.programs.JettyEcho;
import dev.verbena.nio.programs.NettyEcho;
import dev.verbena.nio.programs.VerbenaNettyEcho;
import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Libraries as they come from Maven Central, with every byte checked.
@Tag("slow")
class ServersTest {
    private static final String NO_NATIVE = "io.grpc.netty.shaded.io.netty.transport.noNative";

    @AutoClose
    private final Network network = new Network();

    @Test
    void jettyAndTheJdksClientMove() {
        assertThat(logOfMove((role, host) -> Agents.with().command(JettyEcho.class, role, host)))
                .contains("moved to shm");
    }

    @Test
    void netty41Moves() {
        assertThat(logOfMove((role, host) -> Agents.onNetty41(Agents.with()).command(NettyEcho.class, role, host)))
                .contains("netty-transport-4.1.", "moved to shm");
    }

    @ParameterizedTest
    @ValueSource(strings = {"server", "client"})
    void verbenasOwnNettyTransportMovesWithTheAgent(String withAgent) {
        assertThat(logOfMove((role, host) -> role.equals(withAgent)
                        ? Agents.with().command(NettyEcho.class, role, host)
                        : new Jvm()
                                .quickStart()
                                .property("verbena.nio.log", "on")
                                .command(VerbenaNettyEcho.class, role, host)))
                .contains("moved to shm");
    }

    @Test
    void onNetty41ThatTransportSaysWhyItIsUnavailable() {
        assertThat(Agents.onNetty41(Agents.without())
                        .run(VerbenaNettyEcho.Availability.class)
                        .successfully())
                .startsWith("false")
                .contains("Netty 4.2", "verbena-agent.jar");
    }

    @Test
    void shadedGrpcMoves() {
        assertThat(logOfMove((role, host) -> grpc().command(GrpcEcho.class, role, host)))
                .contains("moved to shm")
                .doesNotContain("native transport");
    }

    /// The two namespaces are two hosts to the agent, so it knocks by UDP.
    @Test
    void shadedGrpcMovesToVerbsAcrossHostsOnTheModel() {
        Jvm jvm = grpc().property("verbena.nio.subnets", "192.0.2.0/24").property("verbena.transport", "verbs");
        try (Model model = new Model("roce").with("VERBENA_SECRET", "known to both hosts");
                Network far = network.neighbor();
                Child server =
                        Child.start(far.inside(model.inside(jvm.command(GrpcEcho.class, "server", "0.0.0.0"))))) {
            server.readLine();
            try (Child client =
                    Child.start(network.inside(model.inside(jvm.command(GrpcEcho.class, "client", Network.FAR))))) {
                new Traffic(network, client).assertLeavesTcp();
                assertThat(Agents.logOf(client)).contains("moved to verbs");
            }
        }
    }

    @Test
    void theOperatorIsToldOnceHowToTurnOffNettysNativeTransport() {
        Jvm jvm = new Jvm().quickStart().option("-javaagent:" + Agents.JAR);
        try (Child server = Child.start(network.inside(jvm.command(GrpcEcho.class, "server", "127.0.0.1")))) {
            server.readLine();
            assertThat(Agents.logOf(server)).containsOnlyOnce("-D" + NO_NATIVE + "=true");
        }
    }

    private static Jvm grpc() {
        return Agents.with().property(NO_NATIVE, true);
    }

    /// Returns the client's log.
    private String logOfMove(BiFunction<String, String, List<String>> command) {
        try (Child server = Child.start(network.inside(command.apply("server", "0.0.0.0")))) {
            server.readLine();
            try (Child client = Child.start(network.inside(command.apply("client", "127.0.0.1")))) {
                new Traffic(network, client).assertLeavesTcp();
                return Agents.logOf(client);
            }
        }
    }
}
