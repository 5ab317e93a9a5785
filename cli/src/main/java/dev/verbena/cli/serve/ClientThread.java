package dev.verbena.cli.serve;

import dev.verbena.ConnectionRequest;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Spinner;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;

/// A worker that serves one client, so that one's disk or spinning does not hold up another. A client of `perf` may
/// add more connections to it.
final class ClientThread {
    private static final Duration NAP = Duration.ofSeconds(1);

    private final Worker worker;
    private final Function<ClientThread, ServedClient> newClient;
    private final Map<InetAddress, ClientThread> expected;
    private final List<ServedClient> clients = new ArrayList<>();

    /// @param expected for each host, the thread that wants its next connection
    ClientThread(
            Worker worker, Function<ClientThread, ServedClient> newClient, Map<InetAddress, ClientThread> expected) {
        this.worker = worker;
        this.newClient = newClient;
        this.expected = expected;
    }

    /// Returns when the last connection has ended.
    void serve(ConnectionRequest first) {
        accept(first);
        Spinner spinner = new Spinner(worker);
        try {
            while (!clients.isEmpty() && worker.isOpen()) {
                if (clients.stream().anyMatch(ServedClient::isUrgent)) {
                    spin(spinner);
                } else {
                    worker.await(NAP);
                }
                clients.removeIf(ServedClient::isClosed);
            }
        } finally {
            expected.values().removeIf(this::equals);
        }
    }

    int connections() {
        return Math.max(1, clients.size());
    }

    void expectAnother(InetAddress host) {
        if (clients.size() >= PerfService.MOST_CONNECTIONS) {
            throw new Failure("it takes up to " + PerfService.MOST_CONNECTIONS + " connections on a thread");
        }
        expected.put(host, this);
    }

    /// Takes a connection from another thread. Returns false if this one has ended.
    boolean adopt(ConnectionRequest request) {
        try {
            worker.execute(() -> accept(request));
            return true;
        } catch (RejectedExecutionException ended) {
            return false;
        }
    }

    private void accept(ConnectionRequest request) {
        try {
            ServedClient client = newClient.apply(this);
            client.accept(worker, request);
            clients.add(client);
        } catch (TransportException | IllegalStateException e) {
            request.reject(String.valueOf(e.getMessage()));
        }
    }

    private void spin(Spinner spinner) {
        for (int polls = 0; polls < 1000 && worker.isOpen(); polls++) {
            spinner.poll();
            for (int i = 0; i < clients.size(); i++) {
                clients.get(i).onTurn();
            }
        }
    }
}
