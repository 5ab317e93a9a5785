package dev.verbena.cli;

import static dev.verbena.cli.Cli.assertOneSentence;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.cli.serve.CopyService;
import dev.verbena.cli.serve.PerfService;
import dev.verbena.cli.serve.ServeCommand;
import dev.verbena.lab.Child;
import dev.verbena.lab.Mutations;
import dev.verbena.lab.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// What `serve` does with clients that it should not trust, and with too little room.
class HostileClientTest {
    @TempDir
    static Path work;

    private static Path served;
    private static Path outside;
    private static Cli.Server server;
    private static Fabric fabric;

    @BeforeAll
    static void serve() throws IOException {
        served = Files.createDirectory(work.resolve("served"));
        outside = Files.createDirectory(work.resolve("outside"));
        server = Cli.serve("--dir", served, "--transport", "tcp");
        fabric = Fabric.builder().transports("tcp").open();
    }

    @AfterAll
    static void stop() {
        fabric.close();
        server.close();
    }

    @AfterEach
    void nothingEscapedOrBroke() {
        assertThat(outside).isEmptyDirectory();
        assertThat(server.child().errors()).doesNotContain("threw", "unexpected", "Exception", "\u001b", "\u202e");
    }

    private static Packet file(String name, long size) {
        return new Packet(CopyService.FILE)
                .text(name)
                .text("rw-r--r--")
                .number(size)
                .number(0);
    }

    private static Packet folder(String name) {
        return new Packet(CopyService.FOLDER).text(name).text("rwxr-xr-x");
    }

    @Test
    void aFolderThatBecomesALinkDuringACopyIsNotFollowed() throws IOException {
        try (RawClient client = RawClient.startCopy(fabric, server)) {
            client.ask(folder("swapped"));
            client.ask(file("swapped/x", 0));
            Files.move(served.resolve("swapped"), served.resolve("moved"));
            Files.createSymbolicLink(served.resolve("swapped"), outside);
            // By path, the rename would now find a part of that name out there.
            Path decoy = Files.createFile(
                    outside.resolve(served.resolve("moved").toFile().list()[0]));
            client.ask(new Packet(CopyService.END));
            Files.delete(decoy);
        }
        assertThat(served.resolve("moved/x")).exists();
    }

    @Test
    void aFileThatAppearsDuringACopyIsKept() throws IOException {
        try (RawClient client = RawClient.startCopy(fabric, server)) {
            client.ask(file("late", 0));
            Files.writeString(served.resolve("late"), "mine");
            assertThatThrownBy(() -> client.ask(new Packet(CopyService.END))).hasMessageContaining("already exists");
        }
        assertThat(served.resolve("late")).hasContent("mine");
    }

    @Test
    void aNameCannotPutControlCodesOnTheServersTerminal() throws InterruptedException {
        try (RawClient client = RawClient.startCopy(fabric, server)) {
            assertThatThrownBy(() -> client.ask(file("../\u001b[2J\u202e", 0))).hasMessageContaining("leads outside");
        }
        while (!server.child().errors().contains("../?[2J?")) {
            Thread.sleep(5);
        }
    }

    @Test
    void damagedRequestsAreRefusedOrHarmless() {
        Random random = new Random(3);
        Region ring = fabric.allocate(CopyService.RING_SIZE);
        byte[] key = ring.share(Access.READ).key();
        int refused = 0;
        for (int i = 0; i < 300; i++) {
            List<byte[]> script = Stream.of(
                            new Packet(CopyService.RING).bytes(key),
                            folder("d" + i),
                            file("d" + i + "/f", 8),
                            new Packet(CopyService.CHUNK)
                                    .number(8)
                                    .number(Checksums.of(ring.segment().asSlice(0, 8))),
                            new Packet(CopyService.END))
                    .map(Packet::toBytes)
                    .collect(Collectors.toCollection(ArrayList::new));
            int victim = random.nextInt(script.size());
            if (random.nextInt(5) == 0) {
                Collections.swap(script, victim, random.nextInt(script.size()));
            } else {
                script.set(victim, Mutations.of(script.get(victim), random));
            }
            try (RawClient client = RawClient.open(fabric, server, Packet.COPY_SERVICE)) {
                script.forEach(client::ask);
            } catch (Failure e) {
                assertThat(e).as("case %d", i).hasMessageContaining(" refused: ");
                refused++;
            }
        }
        assertThat(refused).isBetween(150, 299);
    }

    @Test
    void pastItsLimitsTheServerRefusesAndGoesOn() {
        List<RawClient> crowd = new ArrayList<>();
        try {
            assertThatThrownBy(() -> {
                        while (crowd.size() < 100) {
                            crowd.add(RawClient.open(fabric, server, Packet.COPY_SERVICE));
                        }
                    })
                    .hasMessageContaining("it already has 64 clients");
            Packet ring = new Packet(CopyService.RING)
                    .bytes(fabric.allocate(CopyService.RING_SIZE)
                            .share(Access.READ)
                            .key());
            crowd.getFirst().ask(ring);
        } finally {
            crowd.forEach(RawClient::close);
        }
        try (RawClient greedy = RawClient.open(fabric, server, Packet.PERF_SERVICE)) {
            assertThatThrownBy(() -> greedy.ask(
                            new Packet(PerfService.SHARE).number(1L << 40).number(0)))
                    .hasMessageContaining("sizes up to 256");
        }
    }

    @Test
    void aFullDiskIsExplainedAndLeavesRoomForTheNextCopy(@TempDir Path small) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                "unshare", "-rm", "sh", "-c", "mount -t tmpfs -o size=2m small $0 && exec \"$@\"", small.toString()));
        command.addAll(Cli.command(List.of(), "serve", "--port", 0, "--dir", small, "--transport", "shm,tcp"));
        try (Child cramped = Child.start(command)) {
            String address = cramped.readLine().substring(ServeCommand.READY.length());
            Path large = Files.write(work.resolve("large"), new byte[5 << 20]);
            assertOneSentence(Cli.run("copy", large, address), 1, "cannot write large", "free some space");
            Cli.run("copy", Files.write(work.resolve("fits"), new byte[3 << 19]), address)
                    .successfully();
        }
    }

    @Test
    void anAddressOtherThanLoopbackNeedsASecretOrAFlag() throws IOException {
        Path secret = Files.writeString(work.resolve("secret"), "correct horse battery staple\n");
        Object[] serve = {"serve", "--bind", "0.0.0.0", "--port", 7471, "--transport", "tcp", "--dir", served};
        try (Network network = new Network()) {
            Function<List<Object>, Child> start = more -> Child.start(network.inside(Cli.command(
                    List.of(), Stream.concat(Stream.of(serve), more.stream()).toArray())));
            assertOneSentence(start.apply(List.of()).finish(), 2, "VERBENA_SECRET", "--allow-anyone");
            try (Child open = start.apply(List.of("--allow-anyone"))) {
                assertThat(open.readLine()).startsWith(ServeCommand.READY);
            }
            try (Child guarded = start.apply(List.of("--secret-file", secret))) {
                guarded.readLine();
                List<String> copy = network.inside(Cli.command(List.of(), "copy", secret, "127.0.0.1:7471"));
                assertOneSentence(Child.run(copy), 1, "the server wants a secret");
                Child.run(Stream.concat(Stream.of("env", "VERBENA_SECRET=correct horse battery staple"), copy.stream())
                                .toList())
                        .successfully();
            }
        }
    }
}
