package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.management.JMException;

/// Opens a crowd of connections to itself, sends numbered messages and closes them, again and again.
///
/// Arguments: `TRANSPORT CONNECTIONS ROUNDS MESSAGES-IN-A-ROUND`. After each round it prints its [Holdings].
final class Soak {
    private final Worker worker;
    private final MemorySegment number = Arena.ofAuto().allocate(JAVA_LONG);
    private int open;
    private long received;

    private final class End implements EndpointHandler {
        private Region region;
        private long next;

        @Override
        public void onConnected(Endpoint endpoint) {
            region = worker.fabric().allocate(4096);
            var _ = region.share(Access.READ_WRITE);
            open++;
        }

        @Override
        public void onMessage(Endpoint endpoint, Message message) {
            if (message.getLong(0) != next++) {
                throw new AssertionError("a message is out of order");
            }
            received++;
        }

        @Override
        public void onClosed(Endpoint endpoint, TransportException cause) {
            if (cause != null) {
                cause.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
            region.close();
            open--;
        }
    }

    private Soak(Worker worker) {
        this.worker = worker;
    }

    public static void main(String[] arguments) throws IOException, JMException {
        Duration patience = Duration.ofMinutes(1);
        try (Fabric fabric = Fabric.builder()
                .transports(arguments[0])
                .connectTimeout(patience)
                .closeTimeout(patience)
                .open()) {
            Soak soak = new Soak(fabric.newWorker());
            for (int round = 0; round < Integer.parseInt(arguments[2]); round++) {
                soak.round(Integer.parseInt(arguments[1]), Long.parseLong(arguments[3]));
                System.out.println(Holdings.now().line());
            }
        }
    }

    private void round(int connections, long messages) {
        List<Endpoint> clients = new ArrayList<>();
        try (Listener listener = worker.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                request -> worker.accept(request, new End()))) {
            while (clients.size() < connections) {
                clients.add(worker.connect(listener.address(), new End()));
                Client.until(worker, () -> 2 * clients.size() - open < 64);
            }
            Client.until(worker, () -> open == 2 * connections);
        }
        long each = messages / connections;
        for (long start = 0; start < each; start += 250) {
            for (Endpoint client : clients) {
                send(client, start, Math.min(each, start + 250));
            }
        }
        clients.forEach(Endpoint::close);
        Client.until(worker, () -> open == 0);
        assertThat(received).isEqualTo(messages);
        received = 0;
    }

    private void send(Endpoint client, long from, long to) {
        for (long i = from; i < to; i++) {
            number.set(JAVA_LONG, 0, i);
            while (!client.send(number)) {
                worker.poll();
            }
        }
        worker.poll();
    }
}
