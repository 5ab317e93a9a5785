package dev.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Model;
import dev.verbena.lab.ModelControl;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// `verbena check`, on the ConnectX model and on no adapter at all.
@Tag("slow")
class CheckTest {
    /// Takes the third device's port down, for all processes on the model.
    static final class Unplug {
        private Unplug() {}

        static void main() {
            ModelControl.setPort(2, false);
        }
    }

    /// Loading libfabric would only slow these tests.
    private static List<String> command(Model model, Object... arguments) {
        return model.inside(Cli.command(List.of("-Dverbena.library.fabric=absent.so"), arguments));
    }

    private static Cli.Server serve(Model model, Object... options) {
        Child child = Child.start(command(
                model,
                Stream.concat(Stream.of("serve", "--port", 0), Stream.of(options))
                        .toArray()));
        return new Cli.Server(child, child.readLine().substring("listening on ".length()));
    }

    private static Child.Result check(Model model, Cli.Server server, Object... options) {
        return Child.run(command(
                model,
                Stream.concat(Stream.of("check", server.address()), Stream.of(options))
                        .toArray()));
    }

    @Test
    @SuppressWarnings("unchecked")
    void everyPairIsTriedAndAPortThatIsDownIsNamedAtBothEnds() {
        try (Model model = new Model("roce");
                Cli.Server server = serve(model)) {
            Child.run(model.inside(new Jvm().quickStart().command(Unplug.class)))
                    .successfully();

            Map<String, Object> result = Cli.json(check(model, server, "--json").successfully());

            var paths = (List<Map<String, Object>>) result.get("paths");
            assertThat(result).containsEntry("works", "true");
            assertThat(paths)
                    .filteredOn(path -> path.get("works").equals("true"))
                    .extracting(path -> path.get("transport") + " " + path.get("local") + " " + path.get("remote"))
                    .containsExactly(
                            "tcp null null",
                            "verbs mlx5_0:1 mlx5_0:1",
                            "verbs mlx5_0:1 mlx5_1:1",
                            "verbs mlx5_1:1 mlx5_0:1",
                            "verbs mlx5_1:1 mlx5_1:1",
                            "mlx5 mlx5_0:1 mlx5_0:1",
                            "mlx5 mlx5_0:1 mlx5_1:1",
                            "mlx5 mlx5_1:1 mlx5_0:1",
                            "mlx5 mlx5_1:1 mlx5_1:1");
            assertThat(paths)
                    .filteredOn(path -> path.get("works").equals("false"))
                    .map(path -> (String) path.get("reason"))
                    .hasSize(4)
                    .allSatisfy(reason -> assertThat(reason).contains("mlx5_2 port 1 is down", "check the cable"))
                    .filteredOn(reason -> reason.startsWith("on the server, "))
                    .hasSize(2);
        }
    }

    /// The DMA engine joins only the functions of one adapter, so a connection that strayed from its pair would
    /// show.
    @Test
    void eachPairGetsItsOwnVerdict() {
        try (Model model = new Model("ib");
                Cli.Server server = serve(model)) {
            assertThat(check(model, server, "--transport", " GGA ", "--device", "mlx5_0,mlx5_2")
                            .successfully()
                            .lines())
                    .map(line ->
                            line.replaceAll(" +", " ").replaceAll("fails: .*two functions of one adapter.*", "apart"))
                    .containsExactly(
                            "gga mlx5_0:1 to mlx5_0:1 works",
                            "gga mlx5_0:1 to mlx5_1:1 works",
                            "gga mlx5_0:1 to mlx5_2:1 apart",
                            "gga mlx5_2:1 to mlx5_0:1 apart",
                            "gga mlx5_2:1 to mlx5_1:1 apart",
                            "gga mlx5_2:1 to mlx5_2:1 works");
        }
    }

    @Test
    void aSwitchWithASmallerMtuFailsTheCheckAndItsRemedyCuresIt() {
        try (Model model = new Model("roce").with("MLX5SIM_WITH", "small_switch");
                Cli.Server server = serve(model, "--device", "mlx5_1")) {
            Child.Result failed = check(model, server, "--transport", "verbs", "--device", "mlx5_0");
            Child.Result cured =
                    check(model.with("VERBENA_MTU", 1024), server, "--transport", "verbs", "--device", "mlx5_0");

            assertThat(failed.out()).contains("mlx5_0:1 to mlx5_1:1  fails: small packets pass", "VERBENA_MTU to 1024");
            assertThat(failed.status()).isEqualTo(1);
            assertThat(cured.successfully()).contains("mlx5_0:1 to mlx5_1:1  works");
        }
    }

    @Test
    void tcpAloneIsNotEnough() {
        try (Cli.Server server = Cli.serve("--transport", "tcp")) {
            Child.Result result = Child.run(Cli.command(
                    List.of("-Dverbena.library.ibverbs=absent.so", "-Dverbena.library.fabric=absent.so"),
                    "check",
                    server.address()));

            assertThat(result.out()).containsPattern("tcp +works").containsPattern("verbs +fails: .*absent.so");
            assertThat(result.err()).contains("no RDMA path to " + server.address() + " works");
            assertThat(result.status()).isEqualTo(1);
        }
    }

    @Test
    void aServerThatIsNotThereAndAWrongNameGetOneSentence() {
        String nobody = "127.0.0.1:" + Lab.freePort();

        Cli.assertOneSentence(Cli.run("check", nobody, "--transport", "verbs"), 1, nobody);
        Cli.assertOneSentence(Cli.run("check", nobody, "--transport", "verbz"), 2, "verbz");
    }
}
