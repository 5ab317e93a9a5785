package dev.verbena.bench.peers;

import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Worker;
import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.lab.ModelControl;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/// Counts what a transport's connections carry and cost. One thread runs both ends, so it decides which of them polls.
///
/// Arguments: `in-flight`, `work-entries` or `pinned`; a transport; and a number of connections.
public final class WindowProbe {
    /// An end that makes no progress for this long has none left to make.
    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

    private static final int STREAM_MESSAGES = 200_000;

    private final Worker sender;
    private final Worker receiver;
    private final MemorySegment payload = MemorySegment.ofArray(new byte[Long.BYTES]);
    private final List<Endpoint> endpoints = new ArrayList<>();
    private long accepted;
    private long received;

    private WindowProbe(String transport, int connections) {
        sender = Fabric.builder().transports(transport).open().newWorker();
        receiver = Fabric.builder().transports(transport).open().newWorker();
        EndpointHandler counter = (_, _) -> received++;
        InetSocketAddress address = receiver.listen(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                        request -> receiver.accept(request, counter))
                .address();
        // Each has carried a message, since a transport may put off its costs until then.
        while (endpoints.size() < connections) {
            endpoints.add(sender.connect(address, counter));
            stream(1);
        }
        untilQuiet(() -> {
            pollBoth();
            return 0;
        });
    }

    public static void main(String[] arguments) throws IOException {
        MixedTransports.useIfAsked();
        WindowProbe probe = new WindowProbe(arguments[1], Integer.parseInt(arguments[2]));
        String figures = switch (arguments[0]) {
            case "in-flight" -> probe.inFlight();
            case "work-entries" -> probe.workEntries();
            // The two ends are alike, and would be on two hosts.
            case "pinned" -> String.valueOf(ModelControl.pinnedBytes() / 2e6);
            default -> throw new IllegalArgumentException("there is no count named " + arguments[0]);
        };
        System.out.println(ProcessPair.PREFIX + figures);
    }

    /// Returns how many messages the last connection accepts while the receiver stands still, and how many of those
    /// then arrive while the sender stands still. Only the second kind had left.
    private String inFlight() {
        accepted = 0;
        received = 0;
        untilQuiet(() -> {
            sendUpTo(Long.MAX_VALUE);
            sender.poll();
            return accepted;
        });
        untilQuiet(() -> {
            receiver.await(Duration.ofMillis(1));
            return received;
        });
        return accepted + " " + received;
    }

    /// Returns the send entries that both ends post for each message, which includes the receiver's grants of credit.
    private String workEntries() throws IOException {
        stream(STREAM_MESSAGES / 10);
        long before = loggedEntries();
        stream(STREAM_MESSAGES);
        return String.valueOf((double) (loggedEntries() - before) / STREAM_MESSAGES);
    }

    private void stream(long messages) {
        for (long last = accepted + messages; received < last; pollBoth()) {
            sendUpTo(last);
        }
    }

    private void sendUpTo(long last) {
        Endpoint endpoint = endpoints.getLast();
        while (accepted < last && endpoint.send(payload)) {
            accepted++;
        }
    }

    private void pollBoth() {
        if (sender.poll() + receiver.poll() == 0) {
            // The model's adapter is a thread, which may be waiting for this core.
            LockSupport.parkNanos(1);
        }
    }

    /// Repeats a step until the count that it returns has stopped changing.
    private static void untilQuiet(LongSupplier step) {
        long count = -1;
        for (long changed = System.nanoTime(); System.nanoTime() - changed < QUIET_NANOS; ) {
            long now = step.getAsLong();
            if (now != count) {
                count = now;
                changed = System.nanoTime();
            }
        }
    }

    private static long loggedEntries() throws IOException {
        try (Stream<String> lines = Files.lines(Path.of(System.getenv("MLX5SIM_LOG")))) {
            return lines.filter(line -> line.startsWith("wqe ")).count();
        }
    }
}
