package dev.verbena.examples.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.lab.Release;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Today's build and the last release's, each a [Party] on its own function of the model's adapter.
@Tag("slow")
@EnabledIf("dev.verbena.lab.Release#isExpected")
@ParameterizedClass(name = "the release serves: {0}")
@ValueSource(booleans = {true, false})
class ReleaseAsPeerTest {
    private record Outcomes(String today, String release) {
        List<String> both() {
            return List.of(today, release);
        }
    }

    private static Model model;
    private static Child today;
    private static Child release;

    /// The tests share the two JVMs, until one leaves them in the middle of a conversation.
    private static boolean ready;

    @Parameter
    boolean releaseServes;

    @BeforeEach
    void start() {
        if (ready) {
            return;
        }
        stop();
        model = new Model("ib");
        release = Child.start(model.inside(Release.jvmWith(Release.LIBRARIES).command(Party.class)));
        today = Child.start(model.inside(new Jvm().command(Party.class)));
        List<String> jars =
                List.of(Release.jar("core").toString(), Release.jar("netty").toString());
        assertThat(release.readLine()).contains(jars);
        assertThat(today.readLine()).doesNotContain(jars);
    }

    @AfterAll
    static void stop() {
        try (Model _ = model;
                Child _ = today;
                Child _ = release) {}
    }

    private Outcomes connect(String serve, String call) {
        Child server = releaseServes ? release : today;
        Child client = releaseServes ? today : release;
        ready = false;
        server.writeLine(serve);
        client.writeLine(call + " " + server.readLine());
        Outcomes outcomes = new Outcomes(today.readLine(), release.readLine());
        ready = true;
        return outcomes;
    }

    private Outcomes converse(String transports) {
        boolean onAdapter = transports.matches("gga|verbs.*");
        return connect(
                "serve " + transports + (onAdapter ? " mlx5_0" : " "),
                "call " + transports + (onAdapter ? " mlx5_1" : " "));
    }

    @ParameterizedTest
    @CsvSource({"tcp, tcp", "shm, shm", "shm, gga"})
    void messagesReadsAndWritesArriveWhole(String forMessages, String transport) {
        assertThat(converse(transport).both())
                .allSatisfy(line -> assertThat(line).startsWith("closed on " + List.of(forMessages, transport)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "shm"})
    void aNettyStreamArrivesWhole(String transport) {
        assertThat(connect("serve-netty " + transport, "call-netty " + transport)
                        .both())
                .containsOnly("closed on " + transport + " after " + NettyEcho.BYTES + " bytes");
    }

    @ParameterizedTest
    @ValueSource(strings = {"verbs", "ofi:tcp"})
    void aTransportWithANewLinkFormatGivesWayToTcp(String transport) {
        Outcomes outcomes = converse(transport + ",tcp");

        assertThat(outcomes.both()).allSatisfy(line -> assertThat(line).startsWith("closed on [tcp, tcp]"));
        assertThat(outcomes.today()).containsPattern("[{ ]" + transport + "=.*older release");
    }

    @ParameterizedTest
    @ValueSource(strings = {"verbs", "ofi:tcp"})
    void withNoCommonLinkFormatTheErrorSaysWhatToAdd(String transport) {
        Outcomes outcomes = converse(transport);

        assertThat(outcomes.today()).startsWith("NO_TRANSPORT ").contains("older release", "add tcp");
        assertThat(outcomes.release()).doesNotStartWith("closed");
    }
}
