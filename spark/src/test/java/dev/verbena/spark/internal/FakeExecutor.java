package dev.verbena.spark.internal;

import com.codahale.metrics.Counter;
import com.codahale.metrics.MetricRegistry;
import dev.verbena.spark.internal.common.Address;
import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.common.Refusal;
import dev.verbena.spark.internal.serve.LocalBlocks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.SparkConf;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;

/// A [Node] over files in Spark's format, with no Spark around it.
final class FakeExecutor implements LocalBlocks, AutoCloseable {
    static final String HOST = "127.0.0.1";

    final Node node;
    final Map<String, Address> directory = new ConcurrentHashMap<>();
    final Map<String, byte[]> stored = new ConcurrentHashMap<>();

    /// Looking for a file waits for it.
    volatile CompletableFuture<?> disk = CompletableFuture.completedFuture(null);

    /// Makes the next use of a counter throw, once.
    final AtomicBoolean heapIsFull = new AtomicBoolean();

    private final Path folder;
    private final MetricRegistry registry = new MetricRegistry() {
        @Override
        public Counter counter(String name) {
            if (heapIsFull.getAndSet(false)) {
                throw new OutOfMemoryError("on purpose");
            }
            return super.counter(name);
        }
    };

    /// Takes settings such as `port=7000`.
    FakeExecutor(Path folder, String secret, String... settings) {
        this.folder = folder;
        SparkConf conf = new SparkConf(false).set("spark.verbena.transport", "shm");
        for (String setting : settings) {
            conf.set(Options.PREFIX + setting.split("=", 2)[0], setting.split("=", 2)[1]);
        }
        node = Node.open(new Options(conf, "4.3.0"), secret, HOST, this, directory::get, new Metrics(registry));
    }

    /// Writes a map task's files, and returns its blocks by their ids.
    Map<String, byte[]> write(int map, int... sizes) throws IOException {
        byte[] data = new byte[Arrays.stream(sizes).sum()];
        new Random(map).nextBytes(data);
        ByteBuffer index = ByteBuffer.allocate(Long.BYTES * (sizes.length + 1)).putLong(0);
        Map<String, byte[]> blocks = new LinkedHashMap<>();
        for (int reducer = 0, start = 0; reducer < sizes.length; start += sizes[reducer++]) {
            blocks.put("shuffle_0_" + map + "_" + reducer, Arrays.copyOfRange(data, start, start + sizes[reducer]));
            index.putLong((long) start + sizes[reducer]);
        }
        Files.write(mapFiles(0, map).data(), data);
        Files.write(mapFiles(0, map).index(), index.array());
        return blocks;
    }

    long counter(String name) {
        return registry.counter(name).getCount();
    }

    void resetCounters() {
        registry.getCounters().values().forEach(counter -> counter.dec(counter.getCount()));
    }

    long gauge(String name) {
        return (Long) registry.getGauges().get(name).getValue();
    }

    @Override
    public MapFiles mapFiles(int shuffle, long map) {
        disk.join();
        return new MapFiles(
                folder.resolve(shuffle + "_" + map + ".data"), folder.resolve(shuffle + "_" + map + ".index"));
    }

    @Override
    public ManagedBuffer stored(String id, long largest) throws Refusal {
        if (!stored.containsKey(id)) {
            throw new Refusal(Fallback.NOT_FOUND);
        }
        return new NioManagedBuffer(ByteBuffer.wrap(stored.get(id)));
    }

    @Override
    public void close() {
        disk.complete(null);
        node.close();
    }
}
