package dev.verbena.cli;

import static dev.verbena.cli.Cli.assertOneSentence;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.verbena.Fabric;
import dev.verbena.cli.serve.CopyService;
import dev.verbena.lab.Child;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CopyTest {
    @TempDir
    Path work;

    Path served;

    @BeforeEach
    void makeFolder() throws IOException {
        served = Files.createDirectory(work.resolve("served"));
    }

    private List<String> servedNames() {
        return List.of(served.toFile().list());
    }

    private void awaitFailureLogged(Cli.Server server) throws InterruptedException {
        while (!server.child().errors().matches("(?s).* (failed|was refused): copied 0 files.*")) {
            Thread.sleep(5);
        }
        assertThat(servedNames()).singleElement().asString().startsWith(".verbena-");
    }

    /// Starts to copy more than can finish, and waits until the server is writing.
    private Child startLongCopy(Cli.Server server, String transport) throws IOException, InterruptedException {
        try (var file = new RandomAccessFile(work.resolve("huge").toFile(), "rw")) {
            file.setLength(200L << 30);
        }
        Stream.of(served.toFile().listFiles()).forEach(File::delete);
        Child copy = Child.start(Cli.command(
                List.of(), "copy", work.resolve("huge"), server.address(), "--transport", transport, "--timeout", 2));
        while (copy.isAlive() && Stream.of(served.toFile().listFiles()).noneMatch(file -> file.length() > 1 << 20)) {
            Thread.sleep(5);
        }
        return copy;
    }

    @Test
    void aRealFileArrivesByteForByteOnEachTransport() throws IOException, InterruptedException {
        Path modules = Path.of(System.getProperty("java.home"), "lib", "modules");
        try (Cli.Server server = Cli.serve("--dir", served)) {
            assertThat(server.address()).startsWith("127.0.0.1:");
            for (String transport : List.of("shm", "ofi:shm", "ofi:tcp", "tcp")) {
                Child.Result result = Cli.run("copy", modules, server.address(), "--transport", transport, "--json");
                assertThat(Cli.json(result.successfully()))
                        .containsOnlyKeys("transport", "bytes", "bytes_sent", "seconds")
                        .containsEntry("transport", transport)
                        .containsEntry("bytes", String.valueOf(Files.size(modules)));
                assertThat(result.err()).isEmpty();
                assertThat(Files.mismatch(modules, served.resolve("modules"))).isEqualTo(-1);
                Files.delete(served.resolve("modules"));
            }
            while (server.child().errors().lines().count() < 8) {
                Thread.sleep(5);
            }
            assertThat(server.child().errors().lines())
                    .allMatch(line ->
                            line.matches("verbena: 127.0.0.1:\\d+ (connected over \\S+|left: copied 1 file, .*)"))
                    .anyMatch(line -> line.endsWith(" over ofi:shm"));
        }
    }

    @Test
    void aFolderArrivesWithItsOddFiles() {
        String make = """
                mkdir -p "$0"/tree/{empty,'a b'/deep} && cd "$0"/tree && : >zero && echo x >$'caf\\xc3\\xa9\\n.txt'
                head -c 1048576 /dev/urandom >'a b'/slot && head -c 1048577 /dev/urandom >'a b'/deep/more
                for i in $(seq 100); do echo $i >small$i; done; chmod 700 small1; ln -s small2 link""";
        Child.run(List.of("bash", "-c", make, work.toString())).successfully();
        try (Cli.Server server = Cli.serve("--dir", served, "--transport", "tcp")) {
            for (String spelling : List.of("tree", "tree/.")) {
                assertThat(Cli.run("copy", work + "/" + spelling, server.address(), "--replace")
                                .successfully())
                        .startsWith("copied 105 files");
            }
        }
        assertThat(Child.run(List.of("diff", "-r", work + "/tree", served + "/tree"))
                        .successfully())
                .isEmpty();
        assertThat(Child.run(List.of("stat", "-c", "%a", served + "/tree/small1"))
                        .successfully())
                .isEqualTo("700");
        assertThat(servedNames()).containsExactly("tree");
    }

    @Test
    void aTerminalGetsAProgressBar() throws IOException {
        Path file = Files.write(work.resolve("file"), new byte[20_000_000]);
        try (Cli.Server server = Cli.serve("--dir", served, "--transport", "tcp")) {
            String copy = String.join(" ", Cli.command(List.of(), "copy", file, server.address()));
            assertThat(Child.run(List.of("script", "-qec", copy, "/dev/null")).successfully())
                    .contains("100%", "20/20 MB", "copied 1 file");
        }
    }

    /// Sends requests that the real client never would, and returns the server's complaint.
    private static String misbehave(Cli.Server server, Packet... requests) {
        try (Fabric fabric = Fabric.builder().transports("tcp").open();
                RawClient client = RawClient.startCopy(fabric, server)) {
            return catchThrowableOfType(Failure.class, () -> Stream.of(requests).forEach(client::ask))
                    .getMessage();
        }
    }

    private static Packet file(String name, long size) {
        return new Packet(CopyService.FILE)
                .text(name)
                .text("rw-r--r--")
                .number(size)
                .number(0);
    }

    @Test
    void nothingIsWrittenOutsideTheFolderOrLeftHalfDone() throws IOException {
        Path outside = Files.createDirectory(work.resolve("outside"));
        Files.createSymbolicLink(served.resolve("door"), outside);
        Files.createSymbolicLink(served.resolve("trap"), outside.resolve("victim"));
        Packet end = new Packet(CopyService.END);
        try (Cli.Server server = Cli.serve("--dir", served, "--transport", "tcp")) {
            for (String name : List.of("../outside/x", outside + "/x", "", ".", "..", "x/", "door/x", "nul\0")) {
                assertThat(misbehave(server, file(name, 0), end))
                        .containsAnyOf("leads outside", "not a real folder", "not valid");
            }
            assertThat(misbehave(
                            server, new Packet(CopyService.FOLDER).text("door").text("rwxr-xr-x")))
                    .contains("not a real folder");
            assertThat(misbehave(
                            server,
                            file("x", 8),
                            new Packet(CopyService.CHUNK).number(8).number(1),
                            end))
                    .contains("was damaged");
            assertThat(misbehave(server, file("x", 8), end)).contains("not part of");
            assertThat(misbehave(server, new Packet(99))).contains("not part of");

            assertOneSentence(
                    Cli.run("copy", Files.writeString(work.resolve("trap"), "safe"), server.address()),
                    1,
                    "already exists",
                    "--replace");
            Cli.run("copy", work.resolve("trap"), server.address(), "--replace").successfully();
        }
        assertThat(outside).isEmptyDirectory();
        assertThat(servedNames()).containsExactlyInAnyOrder("door", "trap");
        assertThat(served.resolve("trap")).hasContent("safe");
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "ofi:tcp", "ofi:shm"})
    void aKilledClientOrServerLeavesAPartAndNoFinalName(String transport) throws IOException, InterruptedException {
        try (Cli.Server server = Cli.serve("--dir", served)) {
            startLongCopy(server, transport).kill();
            awaitFailureLogged(server);
            try (Child copy = startLongCopy(server, transport)) {
                server.child().kill();
                assertOneSentence(copy.finish(), 1, "has probably died");
            }
        }
        assertThat(servedNames()).singleElement().asString().startsWith(".verbena-");
    }

    @Test
    void aStalledServerTimesOutAndAStoppedOneKeepsOnlyThePart() throws IOException, InterruptedException {
        try (Cli.Server server = Cli.serve("--dir", served, "--transport", "tcp")) {
            try (Child copy = startLongCopy(server, "tcp")) {
                server.child().signal("STOP");
                assertOneSentence(copy.finish(), 1, "no progress for 2");
            }
            server.child().signal("CONT");
            awaitFailureLogged(server);
            try (Child copy = startLongCopy(server, "tcp")) {
                server.child().signal("TERM");
                assertOneSentence(copy.finish(), 1, "closed the connection");
            }
            assertThat(server.child().finish().status()).isEqualTo(143);
        }
        assertThat(servedNames()).singleElement().asString().startsWith(".verbena-");
    }
}
