package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.Worker;
import dev.verbena.lab.Child;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/// A client of [PeerMain] in another JVM. It obeys lines on its standard input, until that ends:
///
/// - `use HOST PORT` connects, uses the connection in every way, and prints `used` and `shm`, or why not `shm`.
/// - `folder TEXT` goes on with a new worker, and with that text as `verbena.shm.dir`.
final class ClientMain {
    private static final int SIZE = 300_000;

    private ClientMain() {}

    public static void main(String[] arguments) throws IOException {
        try (Fabric fabric = Contract.patient().transports("shm,tcp").open()) {
            Worker worker = fabric.newWorker();
            for (String line = IO.readln(); line != null; line = IO.readln()) {
                String[] words = line.split(" ", -1);
                if (words[0].equals("use")) {
                    var server = new InetSocketAddress(InetAddress.ofLiteral(words[1]), Integer.parseInt(words[2]));
                    System.out.println("used " + use(fabric, worker, server));
                } else {
                    worker.close();
                    System.setProperty("verbena.shm.dir", line.substring("folder ".length()));
                    worker = fabric.newWorker();
                }
            }
        }
    }

    /// Has a JVM that runs this class use a server, and returns `shm` or why not.
    static String ask(Child client, PeerProcess server) {
        client.writeLine("use " + server.address().getAddress().getHostAddress() + " "
                + server.address().getPort());
        return PeerProcess.next(client, "used ");
    }

    private static String use(Fabric fabric, Worker worker, InetSocketAddress server) throws IOException {
        // Several at once, so that each link has to pick its own server's descriptors.
        List<Client> clients = Stream.generate(Client::new).limit(4).toList();
        clients.forEach(client -> client.endpoint = worker.connect(server, client));
        for (Client client : clients) {
            client.until(() -> client.connected);
            assertThat(client.ask(Peer.COUNT, 1)).isZero();
        }
        List<String> outcomes = clients.stream()
                .map(client -> outcome(client.endpoint))
                .distinct()
                .toList();
        assertThat(outcomes).hasSize(1);
        transfer(fabric, clients.getLast());
        sleep(worker, clients.getFirst());
        for (Client client : clients) {
            client.endpoint.close();
            assertThat(client.untilClosed()).isNull();
        }
        return outcomes.getFirst();
    }

    private static String outcome(Endpoint endpoint) {
        return endpoint.lanes().stream().allMatch(lane -> lane.transport().equals("shm"))
                ? "shm"
                : "tcp: " + endpoint.passedOver().get("shm");
    }

    private static void transfer(Fabric fabric, Client client) throws IOException {
        try (Region local = fabric.allocate(SIZE);
                Share share = local.share(0, SIZE, Access.READ_WRITE)) {
            List<String> before = sharedFiles();
            try (RemoteRegion remote = client.share(SIZE)) {
                client.succeed(() -> client.endpoint.read(local, 0, remote, 0, SIZE, 0));
                assertThat(Pattern.checksum(local.segment())).isEqualTo(client.ask(Peer.CHECKSUM, 0, SIZE));
                Pattern.fill(local.segment(), 7);
                client.succeed(() -> client.endpoint.write(local, 0, remote, 0, SIZE, 0));
                assertThat(client.ask(Peer.CHECKSUM, 0, SIZE)).isEqualTo(Pattern.checksum(local.segment()));
                assertThat(sharedFiles()).as("no region of the peer is mapped").isSubsetOf(before);
            }
            client.askToWrite(share.key(), SIZE, 1);
            assertThat(client.answer()).isZero();
            assertThat(Pattern.checksum(local.segment())).isEqualTo(client.ask(Peer.CHECKSUM, 0, SIZE));
        }
    }

    /// Each side is asleep when the other's message comes. Ours has no timeout to speak of.
    private static void sleep(Worker worker, Client client) {
        Client.during(worker, 20);
        long start = System.nanoTime();
        client.send(Peer.command(Peer.LATER, 30, 1));
        while (client.messages.isEmpty() && !client.closed) {
            worker.await(Duration.ofHours(1));
        }
        assertThat(client.receive()).isEmpty();
        assertThat(Contract.millisSince(start)).isLessThan(5000);
    }

    private static List<String> sharedFiles() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("memfd:verbena"))
                .toList();
    }
}
