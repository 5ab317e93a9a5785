package dev.verbena.cli.perf;

import static java.util.Objects.requireNonNull;

import com.sun.management.ThreadMXBean;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.cli.Checksums;
import dev.verbena.cli.Conversation;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Packet;
import dev.verbena.cli.Sizes;
import dev.verbena.cli.Spinner;
import dev.verbena.cli.perf.PerfRow.Op;
import dev.verbena.cli.serve.PerfService;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/// Measures one connection: latency with one operation at a time, then bandwidth with many.
final class PerfClient extends Conversation {
    /// A run ends at whichever comes first.
    record Limit(long operations, long nanos) {}

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final long BYTES_IN_FLIGHT = 8 << 20;
    private static final int MOST_IN_FLIGHT = 64;

    private final Histogram latencies = new Histogram(TimeUnit.MINUTES.toNanos(10), 3);
    private final Spinner spinner = new Spinner(worker);
    private Op op = Op.SEND;
    private long size;
    private @Nullable Region local;
    private @Nullable RemoteRegion remote;

    /// While set, messages are echoes, and are copied here.
    private @Nullable MemorySegment echo;

    private long finished;
    private long operations;
    private long allocated;

    PerfClient(Fabric fabric, HostPort server) {
        super(fabric, server, PATIENCE);
    }

    PerfRow measure(Op what, long bytes, Limit limit) {
        op = what;
        size = bytes;
        try (Region region = worker.fabric().allocate(size)) {
            local = region;
            long seed = ThreadLocalRandom.current().nextLong();
            Checksums.fill(region.segment(), seed);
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
                verify(ask(new Packet(PerfService.CHECKSUM)).number() == Checksums.of(region.segment()));
            }
            return row;
        }
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        if (echo == null) {
            super.onMessage(source, message);
        } else {
            message.copyTo(0, echo, 0, (int) size);
            finished++;
        }
    }

    @Override
    public void onCompletion(Endpoint source, Completion completion) {
        TransportException failure = completion.failure();
        if (failure != null) {
            fail(failure);
        }
        finished++;
    }

    private PerfRow measureRound(Limit limit) {
        operations = 0;
        allocated = 0;
        try (Arena arena = Arena.ofShared()) {
            measureLatency(limit, op == Op.SEND ? arena.allocate(size, 64) : null);
        } finally {
            echo = null;
        }
        long rate = measureBandwidth(limit);
        return new PerfRow(
                transport(op == Op.SEND ? Lane.Role.MESSAGES : Lane.Role.MEMORY),
                op,
                size,
                latencies.getValueAtPercentile(50),
                latencies.getValueAtPercentile(99),
                rate,
                (double) allocated / (double) operations);
    }

    private void measureLatency(Limit limit, @Nullable MemorySegment echoed) {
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
            verify(echoed.mismatch(requireNonNull(local).segment()) == -1);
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
        long window = Math.clamp(BYTES_IN_FLIGHT / size, 2, MOST_IN_FLIGHT);
        long count = 0;
        finished = 0;
        long garbage = THREADS.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        while (count < limit.operations()
                && (count == 0 || count % window != 0 || System.nanoTime() - start < limit.nanos())) {
            awaitFinished(op == Op.SEND ? 0 : count - window + 1);
            start();
            count++;
        }
        awaitFinished(op == Op.SEND ? 0 : count);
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

    private boolean tryStart(Region region) {
        if (op == Op.SEND) {
            return endpoint.send(region.segment());
        }
        return op == Op.READ
                ? endpoint.read(region, 0, requireNonNull(remote), 0, size, 0)
                : endpoint.write(region, 0, requireNonNull(remote), 0, size, 0);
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
        checkStall(start);
        return start;
    }

    private void account(long count, long garbageBefore) {
        allocated += THREADS.getCurrentThreadAllocatedBytes() - garbageBefore;
        operations += count;
    }

    private void endMessages(long count) {
        send(MemorySegment.NULL);
        Packet.Reader reply = receive();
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
