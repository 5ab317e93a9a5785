package dev.verbena.contract;

import dev.verbena.Fabric;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/// The other JVM. Starting one is slow, so it opens any number of fabrics, each on its own thread.
///
/// It obeys lines on its standard input, until that ends:
///
/// - `listen TRANSPORTS HOST` serves [Peer]s, and prints `listening PORT`.
/// - `large TRANSPORTS HOST` does the same, and takes large messages.
/// - `close HOST PORT` closes that listener's fabric.
/// - `call TRANSPORTS PORT` connects three times, and prints `called` and what happened each time.
final class PeerMain {
    private static final Map<InetSocketAddress, Runnable> STOPS = new ConcurrentHashMap<>();

    private PeerMain() {}

    public static void main(String[] arguments) {
        // A fabric that fails takes the JVM with it, so that the tests notice.
        Thread.setDefaultUncaughtExceptionHandler((_, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            String[] words = line.split(" ", -1);
            switch (words[0]) {
                case "listen" -> new Thread(() -> listen(options(words[1]), address(words[2], "0"))).start();
                case "large" ->
                    new Thread(() -> listen(
                                    options(words[1]).maxMessageSize(LargeMessagesTest.LIMIT), address(words[2], "0")))
                            .start();
                case "close" -> STOPS.get(address(words[1], words[2])).run();
                case "call" -> new Thread(() -> call(words[1], address("127.0.0.1", words[2]))).start();
                default -> throw new AssertionError("unknown request: " + line);
            }
        }
        STOPS.values().forEach(Runnable::run);
    }

    private static InetSocketAddress address(String host, String port) {
        return new InetSocketAddress(InetAddress.ofLiteral(host), Integer.parseInt(port));
    }

    private static Fabric.Builder options(String transports) {
        Fabric.Builder options = Contract.patient().transports(transports);
        String device = System.getProperty("verbena.lab.contract.peerDevice");
        return device == null ? options : options.device(device);
    }

    private static void listen(Fabric.Builder options, InetSocketAddress wanted) {
        try (Fabric fabric = options.open();
                Worker worker = fabric.newWorker()) {
            AtomicLong sleepMillis = new AtomicLong();
            int port = worker.listen(wanted, request -> worker.accept(request, new Peer(fabric, sleepMillis)))
                    .address()
                    .getPort();
            CountDownLatch stop = new CountDownLatch(1);
            STOPS.put(new InetSocketAddress(wanted.getAddress(), port), () -> {
                stop.countDown();
                worker.wakeUp();
            });
            System.out.println("listening " + port);
            while (stop.getCount() > 0) {
                worker.await(Duration.ofSeconds(1));
                if (sleepMillis.get() > 0) {
                    worker.poll();
                    var _ = stop.await(sleepMillis.getAndSet(0), TimeUnit.MILLISECONDS);
                }
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static void call(String transports, InetSocketAddress address) {
        try (Fabric fabric = options(transports).open();
                Worker worker = fabric.newWorker()) {
            for (int i = 0; i < 3; i++) {
                Client client = new Client();
                client.endpoint = worker.connect(address, client);
                TransportException cause = client.untilClosed();
                System.out.println("called "
                        + (cause == null
                                ? client.messages.size() + " message"
                                : cause.kind() + " " + cause.getMessage()));
            }
        }
    }
}
