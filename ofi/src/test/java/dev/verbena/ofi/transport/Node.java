package dev.verbena.ofi.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/// A fabric with one worker and a listener. It is frozen whenever a test does not poll it.
final class Node implements AutoCloseable {
    /// One end of a connection, and what has happened to it. It checks the order of [#send]'s messages.
    static final class End implements EndpointHandler {
        final List<TransportException> failures = new ArrayList<>();
        Endpoint endpoint;
        End other;
        int received;
        int completed;
        boolean closed;
        TransportException cause;
        private int sent;

        boolean send(int size) {
            boolean taken = endpoint.send(MemorySegment.ofArray(ByteBuffer.allocate(size)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .putLong(sent)
                    .array()));
            sent += taken ? 1 : 0;
            return taken;
        }

        @Override
        public void onMessage(Endpoint source, Message message) {
            assertThat(message.getLong(0)).isEqualTo(received++);
        }

        @Override
        public void onCompletion(Endpoint source, Completion completion) {
            completed++;
            if (completion.failure() != null) {
                failures.add(completion.failure());
            }
        }

        @Override
        public void onClosed(Endpoint source, TransportException failure) {
            closed = true;
            cause = failure;
        }
    }

    final Fabric fabric;
    final Worker worker;
    private final InetSocketAddress address;
    private final List<End> ends = new ArrayList<>();

    Node(Fabric fabric) {
        this.fabric = fabric;
        worker = fabric.newWorker();
        address = worker.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), request -> {
                    End end = new End();
                    ends.add(end);
                    end.endpoint = worker.accept(request, end);
                })
                .address();
    }

    Node(Fabric.Builder options) {
        this(options.open());
    }

    Node(String transport) {
        this(Fabric.builder().transports(transport));
    }

    /// Returns this side's end, which may have failed.
    End connect(Node server) {
        End end = new End();
        end.endpoint = worker.connect(server.address, end);
        until(
                () -> end.closed
                        || (end.endpoint.isConnected()
                                && server.ends.getLast().endpoint.isConnected()),
                this,
                server);
        if (!end.closed) {
            end.other = server.ends.getLast();
            end.other.other = end;
        }
        ends.add(end);
        return end;
    }

    /// Shows that a connection still works, with messages of every kind in both directions.
    static void exchange(End end, Node... nodes) {
        for (End sender : List.of(end, end.other)) {
            int expected = sender.other.received + 3;
            for (int size : new int[] {60_000, 8, 2000}) {
                until(() -> sender.send(size), nodes);
                Stream.of(nodes).forEach(node -> node.worker.poll());
            }
            until(() -> sender.other.received == expected || sender.closed, nodes);
            assertThat(sender.cause).isNull();
        }
    }

    /// Opens a key, and waits for its lease.
    static RemoteRegion open(End end, Share share, Node... nodes) {
        RemoteRegion remote = end.endpoint.remote(share.key());
        int before = end.completed;
        try (Region scratch = end.endpoint.worker().fabric().allocate(1)) {
            assertThat(end.endpoint.read(scratch, 0, remote, 0, 1, 0)).isTrue();
            until(() -> end.completed > before, nodes);
        }
        assertThat(end.failures).isEmpty();
        return remote;
    }

    static void until(BooleanSupplier condition, Node... nodes) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
            assertThat(System.nanoTime() - start).as("waiting").isLessThan(TimeUnit.SECONDS.toNanos(20));
            for (Node node : nodes) {
                node.worker.poll();
            }
        }
    }

    static void during(long millis, Node... nodes) {
        long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        until(() -> System.nanoTime() - end > 0, nodes);
    }

    /// Polls on another thread while an action runs on this one.
    void pollWhile(Runnable action) {
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> polling =
                CompletableFuture.runAsync(() -> until(done::get, this), task -> new Thread(task).start());
        try {
            action.run();
        } finally {
            done.set(true);
            polling.join();
        }
    }

    @Override
    public void close() {
        ends.forEach(end -> end.endpoint.abort());
        fabric.close();
    }
}
