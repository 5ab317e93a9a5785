package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Listener;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException.Kind;
import dev.verbena.Worker;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Network;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// What `shm` promises beyond the contract.
@Tag("runs-once")
class ShmTest {
    private final PeerProcess peer = PeerProcess.inside(Contract.sharedJvm(), "shm", "127.0.0.1");
    private final Fabric fabric = Fabric.builder()
            .transports("shm,tcp")
            .closeTimeout(Duration.ofMillis(200))
            .open();
    private final Worker worker = fabric.newWorker();

    @AfterEach
    void close() {
        fabric.close();
        peer.close();
    }

    private Client connect() {
        return new Client().connect(worker, peer.address());
    }

    /// Returns where this process has mapped rings, its own and its peers'.
    private static List<Long> rings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("memfd:verbena-ring"))
                .map(line -> Long.parseLong(line, 0, line.indexOf('-'), 16))
                .toList();
    }

    @Test
    void allocatedMemoryIsReachedWhileItsOwnerDoesNotPoll() {
        Client client = connect();
        RemoteRegion remote = client.share(4096);
        Region local = fabric.allocate(16);
        client.ask(Peer.SLEEP, 60_000);

        local.segment().set(JAVA_LONG, 0, 40);
        client.succeed(() -> client.endpoint.write(local, 0, remote, 8, 8, 0));
        assertThat(client.succeed(() -> client.endpoint.fetchAndAdd(remote, 8, 2, 0)))
                .isEqualTo(40);
        client.succeed(() -> client.endpoint.read(local, 8, remote, 8, 8, 0));

        assertThat(local.segment().get(JAVA_LONG, 8)).isEqualTo(42);
    }

    @Test
    void aFileIsReadWhileItsOwnerDoesNotPoll(@TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("blocks"), Pattern.of(3, 100_000));
        Worker owner = fabric.newWorker();
        Listener listener = owner.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                request -> owner.accept(request, (_, _) -> {}));
        Client client = new Client();
        client.endpoint = worker.connect(listener.address(), client);
        client.until(() -> owner.poll() >= 0 && client.connected);
        RemoteRegion remote = client.endpoint.remote(
                fabric.mapFile(file, 0, 100_000).share(Access.READ).key());
        Region local = fabric.allocate(100_000);
        long mapped = fabric.memory().mapped();

        client.succeed(() -> client.endpoint.read(local, 0, remote, 0, 100_000, 0));

        assertThat(local.segment().toArray(JAVA_BYTE)).isEqualTo(Pattern.of(3, 100_000));
        assertThat(fabric.memory().mapped())
                .as("a file that is read once is not worth mapping")
                .isEqualTo(mapped);
    }

    @Test
    void aFastStreamGetsAWideRingAndGivesItBack() {
        Client client = connect();
        client.ask(Peer.COUNT, 1);
        long usual = fabric.memory().allocated();
        Listener sink = worker.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                request -> worker.accept(request, (_, _) -> {}));
        Client sender = new Client().connect(worker, sink.address());
        byte[] message = new byte[30_000];

        sender.until(() -> {
            while (sender.endpoint.send(message)) {}
            return fabric.memory().allocated() > usual + (3 << 20);
        });

        sender.until(() -> fabric.memory().allocated() < usual + (3 << 20));
        sender.send(message);
        sender.endpoint.close();
        assertThat(sender.untilClosed()).isNull();
    }

    @Test
    void aScribbleFailsOnlyItsOwnEndpoint() throws IOException {
        Client bystander = connect();
        List<Long> before = rings();
        // An answer would overwrite the scribble, so this server gives none.
        Listener mute = worker.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                request -> worker.accept(request, (_, _) -> {}));
        Client victim = new Client().connect(worker, mute.address());
        Client.during(worker, 50);
        List<Long> damaged =
                rings().stream().filter(ring -> !before.contains(ring)).toList();

        // The second record of each ring: its right stamp, and a length that no ring holds.
        damaged.forEach(ring -> RawMemory.setLong(ring + 4096 + 8, 2L << 32 | 0x01FF_FFFF));
        // An idle ring is not looked at.
        victim.send(new byte[1]);

        assertThat(damaged).as("two rings, each mapped by both ends").hasSize(4);
        assertThat(victim.untilClosed()).hasMessageContaining("damaged the shared memory");
        assertThat(victim.cause.kind()).isEqualTo(Kind.PROTOCOL);
        assertThat(bystander.ask(Peer.COUNT, 1)).isZero();
    }

    /// Both sides sleep with no timeout to speak of, so a lost wake-up is a hang.
    @Test
    void noWakeUpIsLostAsEndpointsGoIdleAndBusyAgain() throws Exception {
        int ringsBefore = rings().size();
        Worker echo = fabric.newWorker();
        MemorySegment ping = MemorySegment.ofArray(new byte[1]);
        Listener listener = echo.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                request -> echo.accept(request, (client, _) -> client.send(ping)));
        AtomicBoolean done = new AtomicBoolean();
        Thread echoing = Thread.ofPlatform().daemon().start(() -> {
            while (!done.get()) {
                echo.await(Duration.ofHours(1));
            }
        });
        AtomicInteger answers = new AtomicInteger();
        List<Endpoint> clients = Stream.generate(
                        () -> worker.connect(listener.address(), (_, _) -> answers.incrementAndGet()))
                .limit(40)
                .toList();
        Client.until(worker, () -> clients.stream().allMatch(Endpoint::isConnected));

        Random random = new Random(5);
        for (int round = 1; round <= 2000; round++) {
            assertThat(clients.get(random.nextInt(clients.size())).send(ping)).isTrue();
            for (int polls = random.nextInt(1 << random.nextInt(16)); polls > 0; polls--) {
                worker.poll();
            }
            while (answers.get() < round && !Thread.currentThread().isInterrupted()) {
                worker.await(Duration.ofHours(1));
            }
        }
        done.set(true);
        echo.wakeUp();
        echoing.join();
        fabric.close();

        assertThat(answers).hasValue(2000);
        assertThat(rings()).hasSizeLessThanOrEqualTo(ringsBefore);
    }

    @Test
    void aPeerInAnotherContainerGetsTcpAndTheReason() {
        try (Network near = new Network();
                Network far = near.neighbor();
                Child client = Container.in(near).naming("").start(ClientMain.class);
                Child server = Container.in(far).naming("").start(PeerMain.class)) {
            assertThat(ClientMain.ask(client, PeerProcess.inside(server, "shm,tcp", Network.FAR)))
                    .startsWith("tcp")
                    .contains("another network namespace", "VERBENA_SHM_DIR is not set", "one folder that both mount");
        }
    }

    @Test
    void anotherUserCanOpenNothingAndGetsTcp() throws IOException {
        assumeTrue(Fcntl.geteuid.call() == 0 || System.getenv("CI") != null, "only root can become another user");
        connect().share(4096);
        List<String> files;
        try (Stream<Path> all = Files.list(Path.of("/proc/" + peer.child().pid() + "/fd"))) {
            files = all.map(Path::toString)
                    .filter(file -> Child.run(List.of("readlink", file)).out().contains("memfd:verbena"))
                    .toList();
        }
        // The stranger may read any file, or it could not load our classes.
        List<String> stranger =
                List.of("setpriv", "--reuid=65534", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search");
        assertThat(files).isNotEmpty().allSatisfy(file -> {
            List<String> open = List.of("head", "-c1", file);
            assertThat(Child.run(open).status()).isZero();
            assertThat(Child.run(Stream.concat(stranger.stream(), open.stream()).toList())
                            .err())
                    .contains("Permission denied");
        });

        List<String> command = Stream.concat(stranger.stream(), new Jvm().command(PeerMain.class).stream())
                .toList();
        try (PeerProcess other = PeerProcess.owning(Child.start(command), "shm,tcp")) {
            Client client = new Client().connect(worker, other.address());
            assertThat(client.endpoint.lanes()).extracting(Lane::transport).containsOnly("tcp");
            assertThat(client.endpoint.passedOver().get("shm")).contains("another user");
        }
    }

    /// Two workers that never sleep, and a message that goes back and forth between them.
    static final class Spinners {
        static final int MESSAGES = 1_000_000;

        public static void main(String[] arguments) {
            try (Fabric fabric = Fabric.builder()
                    .transports("shm")
                    .closeTimeout(Duration.ofMillis(1))
                    .open()) {
                Worker server = fabric.newWorker();
                Worker client = fabric.newWorker();
                AtomicInteger count = new AtomicInteger();
                MemorySegment ball = MemorySegment.ofArray(new byte[8]);
                EndpointHandler player = (endpoint, _) -> {
                    if (count.incrementAndGet() < MESSAGES) {
                        endpoint.send(ball);
                    }
                };
                Listener listener = server.listen(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                        request -> server.accept(request, player));
                Endpoint first = client.connect(listener.address(), player);
                for (boolean served = false; count.get() < MESSAGES; served = served || first.send(ball)) {
                    server.poll();
                    client.poll();
                }
            }
        }
    }

    @Test
    void aPollingWorkerMakesNoSystemCallForAMessage(@TempDir Path folder) throws IOException {
        Path summary = folder.resolve("calls");
        List<String> command = new ArrayList<>(List.of("strace", "-fc", "-U", "calls,name", "-o", summary.toString()));
        command.addAll(new Jvm().command(Spinners.class));
        Child.run(command).successfully();

        // These include the JVM's own, and one look at the sockets each millisecond.
        String total = Files.readAllLines(summary).getLast().strip();
        assertThat(total).endsWith(" total");
        assertThat(Long.parseLong(total.split(" ", -1)[0])).isBetween(1L, Spinners.MESSAGES / 10L);
    }
}
