package dev.verbena.contract;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Sockets;
import dev.verbena.ffi.libc.Sockets.sockaddr_un;
import dev.verbena.lab.Child;
import dev.verbena.lab.Network;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// `shm` between processes that cannot open each other's descriptors through `/proc`.
@Tag("runs-once")
class ContainersTest {
    @TempDir
    Path folder;

    private static PeerProcess onHost() {
        return PeerProcess.inside(Contract.sharedJvm(), "shm,tcp", "127.0.0.1");
    }

    private static List<String> namesIn(Path folder) {
        return List.of(folder.toFile().list());
    }

    /// Counts the sockets, pipes, rings and bells of the JVM in a container. A [Peer] leaves regions open.
    private static long descriptors(Child container) {
        long jvm = ProcessHandle.of(container.pid())
                .orElseThrow()
                .children()
                .findFirst()
                .orElseThrow()
                .pid();
        return Stream.of(new File("/proc/" + jvm + "/fd").listFiles())
                .filter(file -> {
                    try {
                        return Files.readSymbolicLink(file.toPath())
                                .toString()
                                .matches("(socket:|pipe:|/memfd:verbena-(ring|bell)).*");
                    } catch (IOException closed) {
                        return false;
                    }
                })
                .count();
    }

    private static void awaitDescriptors(Child container, long most) {
        for (int i = 0; i < 500 && descriptors(container) > most; i++) {
            LockSupport.parkNanos(10_000_000);
        }
        assertThat(descriptors(container)).isLessThanOrEqualTo(most);
    }

    /// Connects to an abstract socket, and returns the descriptor or a negated errno.
    private static long call(String name) {
        long socket =
                Sockets.socket.call(Sockets.AF_UNIX, Sockets.SOCK_SEQPACKET | Libc.O_NONBLOCK | Libc.O_CLOEXEC, 0);
        try (Scratch scratch = new Scratch()) {
            long address = scratch.allocate(sockaddr_un.SIZE);
            sockaddr_un.sun_family.set(address, Sockets.AF_UNIX);
            RawMemory.setBytes(sockaddr_un.sun_path.in(address) + 1, name.getBytes(US_ASCII));
            long result = Sockets.connect.callForErrno(socket, address, 3L + name.length());
            if (result < 0) {
                Libc.close.call(socket);
                return result;
            }
            return socket;
        }
    }

    /// Connects to the abstract socket named on its first line of input, and says at the second what came of it.
    static final class Stranger {
        public static void main(String[] arguments) {
            long socket = call(IO.readln());
            System.out.println("connected " + (socket >= 0));
            IO.readln();
            try (Scratch scratch = new Scratch()) {
                System.out.println("received " + Sockets.recv.callForErrno(socket, scratch.allocate(20), 20, 0));
            }
        }
    }

    @Test
    void anotherUserOnTheSocketIsDropped() {
        assumeTrue(Fcntl.geteuid.call() == 0 || System.getenv("CI") != null, "only root can become another user");
        try (Child client = Container.withItsOwnProc().naming(folder.toString()).start(ClientMain.class);
                Child stranger = Container.ofUser(65534).start(Stranger.class);
                PeerProcess server = onHost()) {
            assertThat(ClientMain.ask(client, server)).isEqualTo("shm");
            stranger.writeLine(namesIn(folder).getFirst());
            assertThat(PeerProcess.next(stranger, "connected ")).isEqualTo("true");

            assertThat(ClientMain.ask(client, server)).isEqualTo("shm");

            stranger.writeLine("");
            assertThat(PeerProcess.next(stranger, "received "))
                    .as("only the end of the stream")
                    .isEqualTo("0");
        }
    }

    @Test
    void containersWithOneNetworkNeedNoSettingAndKeepNoDescriptor() {
        try (Child client = Container.withOnlyItsOwnProcesses().start(ClientMain.class);
                PeerProcess contained =
                        PeerProcess.owning(Container.withItsOwnProc().start(PeerMain.class), "shm,tcp");
                PeerProcess outside = onHost()) {
            assertThat(ClientMain.ask(client, contained)).isEqualTo("shm");
            assertThat(ClientMain.ask(client, outside)).isEqualTo("shm");
            long atClient = descriptors(client);
            long atServer = descriptors(contained.child());

            assertThat(ClientMain.ask(client, contained)).isEqualTo("shm");

            awaitDescriptors(client, atClient);
            awaitDescriptors(contained.child(), atServer);
        }
    }

    @Test
    void aClientOnTheHostReachesAContainerAndSeesItDie() {
        try (PeerProcess server =
                        PeerProcess.owning(Container.withOnlyItsOwnProcesses().start(PeerMain.class), "shm");
                var fabric = Contract.patient().transports("shm").open()) {
            Client client = new Client().connect(fabric.newWorker(), server.address());
            assertThat(client.ask(Peer.COUNT, 1)).isZero();

            server.child().kill();

            assertThat(client.untilClosed()).isNotNull();
        }
    }

    @Test
    void containersWithTwoNetworksMeetInAFolderEvenAfterACrash() throws IOException {
        Path volume = Files.createDirectory(folder.resolve("volume"));
        Path here = Files.createDirectory(folder.resolve("with some spaces"));
        Path there = Files.createDirectory(folder.resolve("long".repeat(40)));
        try (Network near = new Network();
                Network far = near.neighbor();
                Child jvm = Container.in(far)
                        .mounting(volume, there)
                        .naming(there + " ")
                        .start(PeerMain.class)) {
            Container container = Container.in(near).mounting(volume, here).naming(here + "/");
            PeerProcess server;
            try (Child killed = container.start(ClientMain.class)) {
                server = PeerProcess.inside(jvm, "shm,tcp", Network.FAR);
                assertThat(ClientMain.ask(killed, server)).isEqualTo("shm");
            }
            List<String> left = namesIn(volume);
            assertThat(left).hasSize(1);

            try (Child client = container.start(ClientMain.class)) {
                assertThat(ClientMain.ask(client, server)).isEqualTo("shm");
                assertThat(namesIn(volume)).hasSize(1).doesNotContainAnyElementsOf(left);

                Files.delete(volume.resolve(namesIn(volume).getFirst()));
                assertThat(ClientMain.ask(client, server))
                        .as("after the folder is cleaned")
                        .isEqualTo("shm");

                client.writeLine("folder " + folder.resolve("missing"));
                assertThat(ClientMain.ask(client, server))
                        .contains("at the client", "missing\" cannot be opened", "name a folder that exists");
                client.writeLine("folder " + Files.createFile(folder.resolve("file")));
                assertThat(ClientMain.ask(client, server)).contains("file\" cannot be opened");
                client.writeLine("folder /proc");
                assertThat(ClientMain.ask(client, server)).contains("takes no socket", "that this user can write");
                client.writeLine("folder " + there);
                assertThat(ClientMain.ask(client, server)).contains("does not have the client's socket", "both mount");

                client.endInput();
                client.finish().successfully();
                assertThat(namesIn(volume)).isEmpty();
                assertThat(namesIn(there)).isEmpty();
            }
        }
    }

    @Test
    void strangersOnTheSocketGetNothingAndBlockNobody() {
        try (Child client = Container.withItsOwnProc().naming(folder.toString()).start(ClientMain.class);
                PeerProcess server = onHost();
                Scratch scratch = new Scratch()) {
            assertThat(ClientMain.ask(client, server))
                    .as("only one end names a folder")
                    .isEqualTo("shm");
            long before = descriptors(client);
            String name = namesIn(folder).getFirst();
            long silent = call(name);
            long guessing = call(name);
            long buffer = scratch.allocate(20);
            assertThat(Sockets.send.call(guessing, buffer, 20, 0)).isEqualTo(20);
            long last;
            while ((last = call(name)) >= 0) {
                Libc.close.call(last);
            }
            assertThat(last).as("the backlog is full").isEqualTo(-Errno.EAGAIN);

            assertThat(ClientMain.ask(client, server)).isEqualTo("shm");

            assertThat(Sockets.recv.callForErrno(silent, buffer, 20, 0)).isEqualTo(-Errno.EAGAIN);
            assertThat(Sockets.recv.callForErrno(guessing, buffer, 20, 0))
                    .isNotPositive()
                    .isNotEqualTo(-Errno.EAGAIN);
            Libc.close.call(silent);
            Libc.close.call(guessing);
            assertThat(ClientMain.ask(client, server)).isEqualTo("shm");
            awaitDescriptors(client, before);
        }
    }

    @Test
    void anotherUserInAContainerGetsTcp() {
        assumeTrue(Fcntl.geteuid.call() == 0 || System.getenv("CI") != null, "only root can become another user");
        try (Child client = Container.ofUser(65534).start(ClientMain.class);
                PeerProcess server = onHost()) {
            assertThat(ClientMain.ask(client, server)).startsWith("tcp").contains("it runs as another user");
        }
    }
}
