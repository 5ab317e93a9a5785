package dev.verbena.spark.internal.serve;

import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.EndpointOptions;
import dev.verbena.Fabric;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.spark.internal.common.Address;
import dev.verbena.spark.internal.common.Buffers;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.common.Outbox;
import dev.verbena.spark.internal.common.Protocol;
import dev.verbena.spark.internal.common.Threads;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// Tells other executors where this one's blocks are. They read the bytes by themselves.
public final class BlockServer implements AutoCloseable {
    private static final int DISK_THREADS = 4;
    private static final int MOST_REQUESTS = 65_536;
    private static final int FURTHER_PORTS = 16;

    private final long token = new SecureRandom().nextLong();
    private final Worker worker;
    private final Locator locator;
    private final int port;
    private final ScheduledExecutorService disk =
            Executors.newScheduledThreadPool(DISK_THREADS, Threads.named("files"));

    /// How many windows of files may be shared at once, and how many bytes.
    public record Limits(int files, long bytes) {}

    public BlockServer(
            Fabric fabric,
            InetSocketAddress address,
            EndpointOptions options,
            LocalBlocks blocks,
            Buffers buffers,
            Limits limits,
            Metrics metrics) {
        locator = new Locator(fabric, blocks, buffers, limits, metrics);
        worker = fabric.newWorker();
        port = listen(address, options);
        Threads.poll(worker, "serve");
        var _ = disk.scheduleWithFixedDelay(this::sweep, 1, 1, TimeUnit.SECONDS);
    }

    public Address address() {
        return new Address(port, token);
    }

    @Override
    public void close() {
        worker.close();
        disk.close();
    }

    /// Executors of one host share their settings, so each takes the first free port from the given one.
    private int listen(InetSocketAddress first, EndpointOptions options) {
        int last = first.getPort() == 0 ? 0 : Math.min(first.getPort() + FURTHER_PORTS, 65_535);
        for (int next = first.getPort(); ; next++) {
            try {
                InetSocketAddress address = new InetSocketAddress(first.getHostString(), next);
                return worker.listen(address, request -> worker.accept(request, options, new Reducer()))
                        .address()
                        .getPort();
            } catch (TransportException taken) {
                if (next == last) {
                    throw taken;
                }
            }
        }
    }

    /// A scheduled task that throws is never run again.
    private void sweep() {
        try {
            locator.sweep();
        } catch (RuntimeException | OutOfMemoryError e) {
            Metrics.LOG.warn("Verbena could not let go of a file", e);
        }
    }

    /// One executor that fetches from this one. Belongs to the worker's thread.
    private final class Reducer implements EndpointHandler {
        private final Map<Integer, Locator.Lease> leases = new HashMap<>();
        private final Outbox outbox = new Outbox();
        private int locating;

        @Override
        public void onMessage(Endpoint endpoint, Message message) {
            switch (Protocol.decodeRequest(message.toByteArray())) {
                case Protocol.Locate request -> locate(endpoint, request);
                case Protocol.Done done -> {
                    Locator.Lease lease = leases.remove(done.request());
                    if (lease != null) {
                        lease.release();
                    }
                }
            }
        }

        @Override
        public void onWritable(Endpoint endpoint) {
            outbox.drain(endpoint);
        }

        @Override
        public void onClosed(Endpoint endpoint, @Nullable TransportException cause) {
            Metrics.LOG.debug("the connection from {} has ended", endpoint.remoteAddress(), cause);
            leases.values().forEach(Locator.Lease::release);
            leases.clear();
        }

        private void locate(Endpoint endpoint, Protocol.Locate request) {
            if (request.token() != token) {
                throw new IllegalArgumentException("the request is for another executor, which had this port");
            }
            if (leases.size() + locating + outbox.size() >= MOST_REQUESTS) {
                throw new IllegalStateException("more than " + MOST_REQUESTS + " requests are open");
            }
            Locator.Lease lease = new Locator.Lease();
            if (locator.locate(request.blocks(), lease, false)) {
                answer(endpoint, request, lease);
                return;
            }
            locating++;
            disk.execute(() -> {
                try {
                    locator.locate(request.blocks(), lease, true);
                    worker.execute(() -> {
                        locating--;
                        answer(endpoint, request, lease);
                    });
                } catch (RejectedExecutionException | VirtualMachineError e) {
                    endpoint.abort();
                    lease.release();
                }
            });
        }

        private void answer(Endpoint endpoint, Protocol.Locate request, Locator.Lease lease) {
            if (!endpoint.isConnected() || leases.putIfAbsent(request.request(), lease) != null) {
                lease.release();
                return;
            }
            Protocol.encodePlaces(request.request(), lease.places).forEach(message -> outbox.send(endpoint, message));
        }
    }
}
