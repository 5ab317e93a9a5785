package dev.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandsOnRxe {
    @Test
    void infoShowsTheDeviceItsPortsAndGidsAndTheMemlockLimit() {
        assertThat(Cli.run("info").successfully())
                .contains(
                        "rxe0 port 1 is active, RoCE, MTU 1024", "index 1 is 192.0.2.1, ROCE_V2", "memlock   unlimited")
                .containsPattern("  verbs +chosen automatically");
    }

    @Test
    void aRealFileIsCopiedOverVerbsWhetherOrNotItIsNamed(@TempDir Path served) throws IOException {
        Path file = Path.of(System.getProperty("java.home"), "lib", "server", "libjvm.so");
        try (Cli.Server server = Cli.serve("--dir", served, "--transport", "verbs,tcp")) {
            for (List<String> naming : List.of(List.of("--transport", "verbs"), List.<String>of())) {
                Object[] words = Stream.concat(Stream.of("copy", file, server.address(), "--json"), naming.stream())
                        .toArray();
                assertThat(Cli.json(Cli.run(words).successfully())).containsEntry("transport", "verbs");
                assertThat(Files.mismatch(file, served.resolve("libjvm.so"))).isEqualTo(-1);
                Files.delete(served.resolve("libjvm.so"));
            }
        }
    }
}
