package dev.verbena.cli.perf;

import static java.util.Objects.requireNonNull;

import com.sun.management.ThreadMXBean;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.cli.Checksums;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Packet;
import dev.verbena.cli.Sizes;
import dev.verbena.cli.Spinner;
import dev.verbena.cli.TestMemory;
import dev.verbena.cli.perf.PerfRow.Op;
import dev.verbena.cli.serve.PerfService;
import dev.verbena.cuda.CudaDevice;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/// Measures one connection: latency with one operation at a time, then bandwidth with many.
final class PerfClient implements EndpointHandler, AutoCloseable {
    /// A run ends at whichever comes first.
    record Limit(long operations, long nanos) {}

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final long BYTES_IN_FLIGHT = 8 << 20;
    private static final int MOST_IN_FLIGHT = 64;

    private final Histogram latencies = new Histogram(TimeUnit.MINUTES.toNanos(10), 3);
    private final Queue<byte[]> replies = new ArrayDeque<>();
    private final HostPort server;
    private final @Nullable CudaDevice gpu;
    private final Worker worker;
    private final Endpoint endpoint;
    private final Spinner spinner;
    private @Nullable RuntimeException failure;
    private Op op = Op.SEND;
    private long size;
    private @Nullable Region local;
    private @Nullable RemoteRegion remote;

    /// While set, messages are echoes, and go here.
    private @Nullable Region echo;

    private long finished;
    private long operations;
    private long allocated;

    /// Takes null to measure the hosts' memory.
    PerfClient(Fabric fabric, HostPort server, @Nullable CudaDevice gpu) {
        this.gpu = gpu;
        this.server = server;
        worker = fabric.newWorker();
        spinner = new Spinner(worker);
        endpoint = worker.connect(server.resolve(), this);
    }

    void open() {
        while (!endpoint.isConnected()) {
            worker.await(PATIENCE);
            check();
        }
        ask(Packet.opening(Packet.PERF_SERVICE));
        try {
            if (gpu != null) {
                ask(new Packet(PerfService.USE_GPU));
            }
        } catch (Failure refusal) {
            throw requireNonNull(refusal.getMessage())
                            .endsWith(requireNonNull(Packet.malformed().getMessage()))
                    ? new Failure(server + " cannot measure a GPU's memory; upgrade it")
                    : refusal;
        }
    }

    PerfRow measure(Op what, long bytes, Limit limit) {
        op = what;
        size = bytes;
        if (op == Op.SEND && size > endpoint.maxMessageSize()) {
            throw new Failure(server + " takes messages of at most " + endpoint.maxMessageSize()
                    + " bytes; upgrade it, or raise VERBENA_MAX_MESSAGE_SIZE there");
        }
        try (TestMemory memory = TestMemory.allocate(worker.fabric(), gpu, size)) {
            local = memory.region();
            long seed = ThreadLocalRandom.current().nextLong();
            memory.fill(size, seed);
            if (op != Op.SEND) {
                remote = endpoint.remote(
                        ask(new Packet(PerfService.SHARE).number(size).number(seed + 1))
                                .bytes());
                // Some transports lease a range at its first use, which is no operation's cost.
                finished = 0;
                start();
                awaitFinished(1);
            }
            PerfRow row = measureRound(limit);
            if (op != Op.SEND) {
                requireNonNull(remote).close();
                verify(ask(new Packet(PerfService.CHECKSUM)).number() == memory.checksum(size));
            }
            return row;
        }
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        if (echo == null) {
            onReply(message.toByteArray());
            return;
        }
        if (!isLarge()) {
            message.copyTo(0, echo.segment(), 0, (int) size);
        }
        finished++;
    }

    @Override
    public void onLargeMessage(Endpoint source, int length) {
        if (echo != null) {
            source.receiveInto(echo, 0);
        }
    }

    @Override
    public void onClosed(Endpoint source, @Nullable TransportException cause) {
        if (cause != null) {
            fail(cause);
        } else {
            onReply(null);
        }
    }

    @Override
    public void close() {
        worker.close();
    }

    @Override
    public void onCompletion(Endpoint source, Completion completion) {
        TransportException cause = completion.failure();
        if (cause != null) {
            fail(cause);
        }
        finished += completion.token();
    }

    private PerfRow measureRound(Limit limit) {
        operations = 0;
        allocated = 0;
        try (Region echoed = op == Op.SEND ? worker.fabric().allocate(size) : null) {
            measureLatency(limit, echoed);
        } finally {
            echo = null;
        }
        long rate = measureBandwidth(limit);
        return new PerfRow(
                endpoint.lane(op == Op.SEND ? Lane.Role.MESSAGES : Lane.Role.MEMORY)
                        .transport(),
                gpu == null
                        ? null
                        : endpoint.route(requireNonNull(local), requireNonNull(remote))
                                .kind(),
                op,
                size,
                latencies.getValueAtPercentile(50),
                latencies.getValueAtPercentile(99),
                rate,
                (double) allocated / (double) operations);
    }

    private void measureLatency(Limit limit, @Nullable Region echoed) {
        if (echoed != null) {
            ask(new Packet(PerfService.ECHO));
        }
        echo = echoed;
        latencies.reset();
        finished = 0;
        long garbage = THREADS.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        for (long before = start, count = 0;
                count == 0 || (count < limit.operations() && before - start < limit.nanos()); ) {
            before = timeOne(before, ++count);
        }
        account(finished, garbage);
        echo = null;
        if (echoed != null) {
            verify(echoed.segment().mismatch(requireNonNull(local).segment()) == -1);
            endMessages(finished);
        }
    }

    private long timeOne(long before, long count) {
        start();
        awaitFinished(count);
        long after = System.nanoTime();
        latencies.recordValue(op == Op.SEND ? (after - before) / 2 : after - before);
        return after;
    }

    private long measureBandwidth(Limit limit) {
        if (op == Op.SEND) {
            ask(new Packet(PerfService.SINK));
        }
        boolean completes = op != Op.SEND || isLarge();
        long window = Math.clamp(BYTES_IN_FLIGHT / size, 2, MOST_IN_FLIGHT);
        long count = 0;
        finished = 0;
        long garbage = THREADS.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        while (count < limit.operations()
                && (count == 0 || count % window != 0 || System.nanoTime() - start < limit.nanos())) {
            awaitFinished(completes ? count - window + 1 : 0);
            start();
            count++;
        }
        awaitFinished(completes ? count : 0);
        account(count, garbage);
        if (op == Op.SEND) {
            endMessages(count);
        }
        return (long) (1e9 * (double) count * (double) size / (double) (System.nanoTime() - start));
    }

    private void start() {
        Region region = requireNonNull(local);
        for (long spins = 0, since = 0; !tryStart(region); ) {
            since = spin(++spins, since);
        }
    }

    /// An operation's token is what it adds to the count of those finished. A message that is echoed counts when
    /// it is back.
    private boolean tryStart(Region region) {
        if (op == Op.SEND) {
            return isLarge()
                    ? endpoint.send(region, 0, (int) size, echo == null ? 1 : 0)
                    : endpoint.send(region.segment());
        }
        return op == Op.READ
                ? endpoint.read(region, 0, requireNonNull(remote), 0, size, 1)
                : endpoint.write(region, 0, requireNonNull(remote), 0, size, 1);
    }

    private boolean isLarge() {
        return size > PerfService.LARGEST_COPIED;
    }

    private Packet.Reader ask(Packet packet) {
        return exchange(packet.toBytes());
    }

    private Packet.Reader exchange(byte[] request) {
        for (long spins = 0, since = 0; failure != null || !endpoint.send(request); ) {
            since = spin(++spins, since);
        }
        for (long spins = 0, since = 0; replies.isEmpty(); ) {
            since = spin(++spins, since);
        }
        return Packet.okFrom(server, replies.remove());
    }

    /// A refusal must end a measurement at once, so it is looked for here.
    private void onReply(byte @Nullable [] reply) {
        try {
            var _ = Packet.okFrom(server, reply);
            replies.add(requireNonNull(reply));
        } catch (Failure refusal) {
            fail(refusal);
        }
    }

    private void fail(RuntimeException cause) {
        failure = failure == null ? cause : failure;
    }

    private void check() {
        if (failure != null) {
            throw failure;
        }
    }

    private void awaitFinished(long count) {
        for (long spins = 0, since = 0; finished < count; ) {
            since = spin(++spins, since);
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
            endpoint.abort();
            throw Packet.stalled(server, PATIENCE);
        }
        return start;
    }

    private void account(long count, long garbageBefore) {
        allocated += THREADS.getCurrentThreadAllocatedBytes() - garbageBefore;
        operations += count;
    }

    private void endMessages(long count) {
        Packet.Reader reply = exchange(new byte[0]);
        verify(reply.number() == count
                && reply.number() == Checksums.of(requireNonNull(local).segment()));
    }

    private void verify(boolean intact) {
        if (!intact) {
            throw new Failure("the bytes of a " + op + " of " + Sizes.show(size)
                    + " were lost or damaged; do not use this transport");
        }
    }
}
