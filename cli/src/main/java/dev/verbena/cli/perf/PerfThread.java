package dev.verbena.cli.perf;

import com.sun.management.ThreadMXBean;
import dev.verbena.Fabric;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Load;
import dev.verbena.cli.Op;
import dev.verbena.cli.Packet;
import dev.verbena.cli.Spinner;
import dev.verbena.cuda.CudaDevice;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/// One of `perf`'s workers, and the timed loops over its connections. One thread at a time uses it.
final class PerfThread implements AutoCloseable {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /// The clock is read after about this many operations, or this many bytes.
    private static final int CLOCK_OPERATIONS = 64;

    private static final long CLOCK_BYTES = 8 << 20;

    final Worker worker;
    final List<PerfConnection> connections = new ArrayList<>();
    final Histogram latencies = new Histogram(TimeUnit.MINUTES.toNanos(10), 3);

    /// Of the last case: the operations that this side started, and their garbage.
    long operations;

    long allocated;

    /// Of the last measurement of bandwidth: the operations of both sides, and when it began and ended.
    long moved;

    long began;
    long ended;

    private final HostPort server;
    private final Spinner spinner;
    private @Nullable RuntimeException failure;

    PerfThread(Fabric fabric, HostPort server) {
        this.server = server;
        worker = fabric.newWorker();
        spinner = new Spinner(worker);
    }

    /// Adds a connection, to the first of the server's addresses that answers.
    void connect(@Nullable CudaDevice gpu) {
        List<InetSocketAddress> addresses;
        if (connections.isEmpty()) {
            addresses = server.resolveAll();
        } else {
            connections.getFirst().announceAnother();
            addresses = List.of(connections.getFirst().endpoint.remoteAddress());
        }
        for (InetSocketAddress address : addresses) {
            failure = null;
            PerfConnection connection = new PerfConnection(this, server, address, gpu);
            while (failure == null && !connection.endpoint.isConnected()) {
                worker.await(PATIENCE);
            }
            if (failure == null) {
                connection.open();
                connections.add(connection);
            }
            if (!(failure instanceof TransportException e
                    && (e.kind() == TransportException.Kind.UNREACHABLE
                            || e.kind() == TransportException.Kind.TIMED_OUT))) {
                break;
            }
        }
        check();
    }

    void prepare(Case next) {
        operations = 0;
        allocated = 0;
        connections.forEach(connection -> connection.prepare(next));
    }

    /// Times one operation at a time, on each connection in turn.
    void measureLatency(Case running, Case.Limit limit) {
        connections.forEach(PerfConnection::beginLatency);
        latencies.reset();
        boolean echoed = running.op() == Op.SEND;
        long rounds = 0;
        long garbage = THREADS.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        for (long now = start; rounds == 0 || (rounds < limit.operations() && now - start < limit.nanos()); ) {
            rounds++;
            for (int i = 0; i < connections.size(); i++) {
                now = timeOne(connections.get(i), echoed ? rounds : 0, now);
            }
        }
        account(rounds * connections.size(), garbage);
        connections.forEach(PerfConnection::endLatency);
        connections.forEach(PerfConnection::beginBandwidth);
    }

    void measureBandwidth(Case running, Case.Limit limit) {
        Load[] loads = connections.stream().map(PerfConnection::load).toArray(Load[]::new);
        long[] first = Stream.of(loads).mapToLong(Load::started).toArray();
        long most = Math.min(limit.operations(), Long.MAX_VALUE / loads.length) * loads.length;
        long betweenClocks = Math.clamp(CLOCK_BYTES / running.size(), 1, CLOCK_OPERATIONS);
        began = System.nanoTime();
        connections.forEach(PerfConnection::go);
        long garbage = THREADS.getCurrentThreadAllocatedBytes();
        long count = 0;
        for (long nextClock = betweenClocks, spins = 0, since = 0; count < most; ) {
            long before = count;
            for (int i = 0; i < loads.length; i++) {
                long left = limit.operations() - (loads[i].started() - first[i]);
                count += loads[i].start(Math.min(left, running.depth()), running.depth());
            }
            if (count == before) {
                since = spin(++spins, since);
                continue;
            }
            spins = 0;
            since = 0;
            if (running.bidirectional()) {
                spinner.poll();
            }
            if (count >= nextClock) {
                nextClock = count + betweenClocks;
                most = System.nanoTime() - began < limit.nanos() ? most : 0;
            }
        }
        for (Load load : loads) {
            for (long spins = 0, since = 0; !load.isIdle(); ) {
                since = spin(++spins, since);
            }
        }
        account(count, garbage);
        moved = count;
        for (int i = 0; i < loads.length; i++) {
            moved += connections.get(i).endBandwidth(loads[i].started() - first[i]);
        }
        ended = System.nanoTime();
    }

    void await(BooleanSupplier condition) {
        check();
        for (long spins = 0, since = 0; !condition.getAsBoolean(); ) {
            since = spin(++spins, since);
        }
    }

    void fail(RuntimeException cause) {
        failure = failure == null ? cause : failure;
    }

    @Override
    public void close() {
        worker.close();
    }

    /// @param echoes how many the connection must have had, or 0 to wait for a completion
    private long timeOne(PerfConnection connection, long echoes, long before) {
        Load load = connection.load();
        for (long spins = 0, since = 0; load.start(1, Load.DEEPEST) == 0; ) {
            since = spin(++spins, since);
        }
        for (long spins = 0, since = 0; echoes > 0 ? connection.received < echoes : !load.isIdle(); ) {
            since = spin(++spins, since);
        }
        long after = System.nanoTime();
        latencies.recordValue(echoes > 0 ? (after - before) / 2 : after - before);
        return after;
    }

    private void check() {
        if (failure != null) {
            throw failure;
        }
    }

    /// Polls once. Only a long wait reads the clock, which is returned for the next call.
    private long spin(long spins, long since) {
        spinner.poll();
        check();
        if (spins % 65_536 != 0) {
            return since;
        }
        long start = since == 0 ? System.nanoTime() : since;
        if (System.nanoTime() - start > PATIENCE.toNanos()) {
            connections.forEach(connection -> connection.endpoint.abort());
            throw Packet.stalled(server, PATIENCE);
        }
        return start;
    }

    private void account(long count, long garbageBefore) {
        allocated += THREADS.getCurrentThreadAllocatedBytes() - garbageBefore;
        operations += count;
    }
}
