package dev.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Model;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// The commands on the ConnectX model.
class ModelTest {
    private static Child.Result run(Model model, Object... arguments) {
        return Child.run(model.inside(Cli.command(List.of(), arguments)));
    }

    @ParameterizedTest
    @CsvSource({"mlx5, roce, 0a", "gga, ib, 2f"})
    void aRealFileIsCopiedAndNothingLeaks(
            String transport, String link, String opcode, @TempDir Path served, @TempDir Path folder)
            throws IOException {
        Path file = Path.of(System.getProperty("java.home"), "lib", "server", "libjvm.so");
        Path log = folder.resolve("log");
        try (Model model = new Model(link).with("MLX5SIM_LEAKS", 1).with("MLX5SIM_LOG", log);
                Child server = Child.start(model.inside(
                        Cli.command(List.of(), "serve", "--port", 0, "--dir", served, "--transport", transport)))) {
            String address = server.readLine().substring("listening on ".length());

            Child.Result copy = run(model, "copy", file, address, "--transport", transport, "--json");

            assertThat(Cli.json(copy.successfully())).containsEntry("transport", transport);
            assertThat(Files.mismatch(file, served.resolve("libjvm.so"))).isEqualTo(-1);
            assertThat(Files.readAllLines(log))
                    .as("work entries of this kind")
                    .anyMatch(line -> line.matches("wqe \\S+ \\S+ .{6}" + opcode + ".*"));
            server.signal("TERM");
            assertThat(copy.err() + server.finish().err()).doesNotContain("mlx5sim");
        }
    }

    @Test
    void whereDevxIsRefusedAListFallsToVerbsAndInfoSaysWhy() {
        try (Model model = new Model("ib").with("MLX5SIM_WITHOUT", "devx");
                Child server = Child.start(
                        model.inside(Cli.command(List.of(), "serve", "--port", 0, "--transport", "mlx5,verbs")))) {
            String address = server.readLine().substring("listening on ".length());

            String row = run(
                            model,
                            "perf",
                            address,
                            "--transport",
                            "mlx5,verbs",
                            "--op",
                            "write",
                            "--size",
                            8,
                            "--iterations",
                            10,
                            "--json")
                    .successfully();

            assertThat(Cli.json(row)).containsEntry("transport", "verbs");
            assertThat(run(model, "info").successfully())
                    .containsPattern("mlx5, gga: +mlx5_0 is unusable: opening mlx5_0 with DEVX failed");
        }
    }
}
