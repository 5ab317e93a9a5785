package dev.verbena.cli.perf;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Op;
import dev.verbena.cuda.CudaDevice;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/// Measures cases on some threads and connections: latency with one operation at a time, then bandwidth with many.
final class PerfClient implements AutoCloseable {
    private final List<PerfThread> threads = new ArrayList<>();
    private final ExecutorService others = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("perf-", 1).factory());

    /// Takes null to measure the hosts' memory.
    void connect(Fabric fabric, HostPort server, @Nullable CudaDevice gpu, int threadCount, int connections) {
        for (int i = 0; i < connections; i++) {
            if (i < threadCount) {
                threads.add(new PerfThread(fabric, server));
            }
            threads.get(i % threadCount).connect(gpu);
        }
    }

    PerfRow measure(Case next, Case.Limit limit) {
        onEach(thread -> thread.prepare(next));
        onEach(thread -> thread.measureLatency(next, limit));
        onEach(thread -> thread.measureBandwidth(next, limit));
        onEach(thread -> thread.connections.forEach(PerfConnection::finish));

        Histogram latencies = threads.getFirst().latencies;
        threads.stream().skip(1).forEach(thread -> latencies.add(thread.latencies));
        long nanos = threads.stream().mapToLong(thread -> thread.ended).max().orElseThrow()
                - threads.stream().mapToLong(thread -> thread.began).min().orElseThrow();
        PerfConnection first = threads.getFirst().connections.getFirst();
        return new PerfRow(
                first.endpoint
                        .lane(next.op() == Op.SEND ? Lane.Role.MESSAGES : Lane.Role.MEMORY)
                        .transport(),
                first.route(),
                next,
                new PerfRow.Latency(
                        latencies.getValueAtPercentile(50),
                        latencies.getValueAtPercentile(99),
                        latencies.getValueAtPercentile(99.9)),
                1e9 * sum(thread -> thread.moved) / (double) nanos,
                sum(thread -> thread.allocated) / sum(thread -> thread.operations));
    }

    @Override
    public void close() {
        others.close();
        threads.forEach(PerfThread::close);
    }

    private double sum(ToLongFunction<PerfThread> figure) {
        return (double) threads.stream().mapToLong(figure).sum();
    }

    /// Runs a step on all threads at once. The caller is the first of them.
    private void onEach(Consumer<PerfThread> step) {
        CompletableFuture<?>[] running = threads.stream()
                .skip(1)
                .map(thread -> CompletableFuture.runAsync(() -> step.accept(thread), others))
                .toArray(CompletableFuture<?>[]::new);
        step.accept(threads.getFirst());
        try {
            CompletableFuture.allOf(running).join();
        } catch (CompletionException e) {
            throw requireNonNull(e.getCause()) instanceof RuntimeException cause ? cause : e;
        }
    }
}
