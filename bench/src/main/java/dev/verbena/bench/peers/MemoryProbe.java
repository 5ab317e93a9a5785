package dev.verbena.bench.peers;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.Access;
import dev.verbena.BufferPool;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.bench.harness.ProcessPair;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Runs two ways of doing one thing in turns, and prints the median ratio of their times. Its argument names the row.
public final class MemoryProbe {
    private static final long ROUND_NANOS = 20_000_000;
    private static final int WARM_ROUNDS = 60;
    private static final int ROUNDS = 41;

    private final Fabric owner = Fabric.builder().transports("shm").open();
    private final Fabric reader = Fabric.builder().transports("shm").open();

    /// A connection from the reader to the owner, which is not polled again.
    private final class Connection implements EndpointHandler {
        final Worker worker = reader.newWorker();
        final Endpoint endpoint;
        long pending;

        Connection() {
            Worker server = owner.newWorker();
            InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            endpoint = worker.connect(
                    server.listen(any, request -> server.accept(request, this)).address(), this);
            while (!endpoint.isConnected()) {
                server.poll();
                worker.poll();
            }
        }

        @Override
        public void onMessage(Endpoint source, Message message) {}

        @Override
        public void onCompletion(Endpoint source, Completion completion) {
            TransportException failure = completion.failure();
            if (failure != null) {
                throw failure;
            }
            pending--;
        }

        void read(Region local, long offset, RemoteRegion remote, long length, int times) {
            for (int started = 0; started < times || pending > 0; ) {
                if (started < times && endpoint.read(local, offset, remote, 0, length, 0)) {
                    started++;
                    pending++;
                } else {
                    worker.poll();
                }
            }
        }
    }

    private MemoryProbe() {}

    public static void main(String[] arguments) throws IOException {
        MemoryProbe probe = new MemoryProbe();
        double ratio = switch (arguments[0]) {
            case "allocate" -> probe.allocate();
            case "pool" -> probe.pool();
            case "key" -> probe.key();
            case "threads" -> probe.threads();
            case "file" -> probe.file();
            case "regions" -> probe.regions();
            default -> throw new IllegalArgumentException("there is no row named " + arguments[0]);
        };
        System.out.println(ProcessPair.PREFIX + ratio);
    }

    private double allocate() {
        return ratio(
                () -> {
                    try (Region region = owner.allocate(4096)) {
                        region.segment().set(JAVA_LONG, 0, 1);
                    }
                },
                () -> {
                    try (Arena arena = Arena.ofShared()) {
                        arena.allocate(4096).set(JAVA_LONG, 0, 1);
                    }
                });
    }

    /// Netty caches buffers only on its own kind of thread.
    private double pool() {
        BufferPool pool = owner.newPool(4096, 64);
        Runnable ours = () -> {
            for (int i = 0; i < 100; i++) {
                pool.release(pool.lease());
            }
        };
        Runnable netty = () -> {
            for (int i = 0; i < 100; i++) {
                PooledByteBufAllocator.DEFAULT.directBuffer(4096).release();
            }
        };
        return CompletableFuture.supplyAsync(() -> ratio(ours, netty), task -> new FastThreadLocalThread(task).start())
                .join();
    }

    private double key() {
        int size = 256 << 10;
        Region blocks = owner.allocate(64 << 20);
        blocks.segment().fill((byte) 1);
        byte[] key = blocks.share(0, size, Access.READ).key();
        Region local = reader.allocate(size);
        Connection connection = new Connection();
        RemoteRegion kept = connection.endpoint.remote(key);
        return ratio(
                () -> {
                    try (RemoteRegion opened = connection.endpoint.remote(key)) {
                        connection.read(local, 0, opened, size, 1);
                    }
                },
                () -> connection.read(local, 0, kept, size, 1));
    }

    private double threads() {
        byte[] key = owner.allocate(4096).share(Access.READ).key();
        int cores = Runtime.getRuntime().availableProcessors();
        Region common = reader.allocate(4096L * cores);
        List<Consumer<Boolean>> readers = new ArrayList<>();
        for (int core = 0; core < cores; core++) {
            Connection connection = new Connection();
            RemoteRegion remote = connection.endpoint.remote(key);
            Region own = reader.allocate(4096L * cores);
            long offset = 4096L * core;
            readers.add(shared -> connection.read(shared ? common : own, offset, remote, 64, 200_000));
        }
        List<ExecutorService> threads = Stream.generate(() -> Executors.newSingleThreadExecutor(
                        Thread.ofPlatform().daemon().factory()))
                .limit(cores)
                .toList();
        Consumer<Boolean> all = shared -> IntStream.range(0, cores)
                .mapToObj(core ->
                        CompletableFuture.runAsync(() -> readers.get(core).accept(shared), threads.get(core)))
                .toList()
                .forEach(CompletableFuture::join);
        return ratio(() -> all.accept(true), () -> all.accept(false));
    }

    private double file() throws IOException {
        int size = 1 << 20;
        Path file = Files.write(Files.createTempFile("verbena", ".data"), new byte[size]);
        try {
            Connection connection = new Connection();
            RemoteRegion remote = connection.endpoint.remote(
                    owner.mapFile(file, 0, size).share(Access.READ).key());
            Region local = reader.allocate(size);
            return ratio(() -> connection.read(local, 0, remote, size, 1), MemcpyPeer.copier(size));
        } finally {
            Files.delete(file);
        }
    }

    private double regions() {
        double[] nanos = new double[10];
        Arrays.setAll(nanos, _ -> {
            long start = System.nanoTime();
            for (int i = 0; i < 100_000; i++) {
                owner.allocate(64).share(Access.READ);
            }
            return (double) (System.nanoTime() - start);
        });
        return Arrays.stream(nanos).average().orElseThrow() / nanos[0];
    }

    private static double ratio(Runnable ours, Runnable other) {
        double[] ratios = new double[WARM_ROUNDS + ROUNDS];
        Arrays.setAll(ratios, _ -> nanosEach(ours) / nanosEach(other));
        Arrays.sort(ratios, WARM_ROUNDS, ratios.length);
        return ratios[WARM_ROUNDS + ROUNDS / 2];
    }

    private static double nanosEach(Runnable operation) {
        long start = System.nanoTime();
        long elapsed = 0;
        int count = 0;
        for (; elapsed < ROUND_NANOS; elapsed = System.nanoTime() - start) {
            operation.run();
            count++;
        }
        return (double) elapsed / count;
    }
}
