package dev.verbena.cli;

import static dev.verbena.cli.Cli.assertOneSentence;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// `stat`, which here watches a `serve`.
class StatTest {
    @Test
    void itShowsWhatAnotherJvmHasDone(@TempDir Path work) throws IOException {
        Path file = Files.write(Files.createDirectory(work.resolve("from")).resolve("file"), new byte[123_456]);
        try (Cli.Server server = Cli.serve("--dir", work, "--transport", "shm,tcp")) {
            Cli.run("copy", file, server.address(), "--transport", "tcp").successfully();
            long pid = server.child().pid();
            assertThat(Cli.json(Cli.run("stat", pid, "--json").successfully()))
                    .containsEntry("connections", "1")
                    .containsEntry("transport/tcp/bytes_transferred", "123456")
                    .containsEntry("failure/PEER_LOST", "0");
            assertThat(Cli.run("stat", pid, "--interval", "0.5", "--count", 2).successfully())
                    .containsPattern("\ntcp +0 +1 .* 123,456 ")
                    .containsOnlyOnce("MB/s")
                    .contains("memory: ");
        }
    }

    @Test
    void itSaysWhyItCannotWatchAProcess() {
        assertOneSentence(Cli.run("stat", 1 << 30), 1, "there is no process");
        try (Child other = Child.start(List.of("sleep", "60"))) {
            assertOneSentence(Cli.run("stat", other.pid()), 1, "has no open fabric");
        }
    }

    @Test
    void itRefusesAnotherUsersProcess() {
        assumeTrue(System.getProperty("user.name").equals("root"), "only root can start another user's process");
        try (Child other = Child.start(List.of("setpriv", "--reuid=65534", "sleep", "60"))) {
            assertOneSentence(Cli.run("stat", other.pid()), 1, "run this command as that user");
        }
    }
}
