package dev.verbena.spark.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.verbena.spark.internal.common.Address;
import dev.verbena.spark.internal.fetch.Fetch;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.SimpleDownloadFile;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Two executors' plug-ins in one JVM. Each block must arrive whole or go to Spark, and nothing may stay held.
@Tag("slow")
class FetchTest {
    @TempDir
    private Path folder;

    private FakeExecutor owner;
    private FakeExecutor reader;

    @AfterEach
    void nothingIsHeld() throws Exception {
        try (FakeExecutor first = owner;
                FakeExecutor second = reader) {
            await(() -> first.gauge("memory.buffers") == 0 && second.gauge("memory.buffers") == 0);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void blocksOfEverySizeArrive(String transport) throws Exception {
        connect("transport=" + transport);
        // The largest crosses from one window of its file into the next.
        Map<String, byte[]> blocks = owner.write(1, 1, 4096, 300_000, 17 << 20, 7);
        blocks.putAll(owner.write(2, new Random(1).ints(700, 1, 9000).toArray()));
        owner.stored.put("rdd_1_2", owner.write(3, 600_000).get("shuffle_0_3_0"));
        blocks.putAll(owner.stored);

        assertThat(leftToSpark(blocks)).isEmpty();
        assertThat(reader.counter("blocks." + transport)).isEqualTo(blocks.size());
        assertThat(reader.counter("bytes." + transport))
                .isEqualTo(blocks.values().stream()
                        .mapToLong(bytes -> bytes.length)
                        .sum());
    }

    @Test
    void adjacentBlocksArriveAsOne() throws Exception {
        connect();
        owner.write(1, 10, 20, 30, 40);
        byte[] file = Files.readAllBytes(owner.mapFiles(0, 1).data());

        assertThat(leftToSpark(Map.of("shuffle_0_1_1_3", Arrays.copyOfRange(file, 10, 60))))
                .isEmpty();
    }

    @Test
    void manyTasksFetchAtOnce() throws Exception {
        connect();
        Map<String, byte[]> blocks =
                owner.write(1, new Random(2).ints(80, 1, 20_000).toArray());
        Callable<List<String>> task = () -> leftToSpark(blocks);
        try (ExecutorService tasks = Executors.newFixedThreadPool(8)) {
            for (Future<List<String>> left : tasks.invokeAll(Collections.nCopies(64, task))) {
                assertThat(left.get()).isEmpty();
            }
        }
    }

    @Test
    void whatTheOwnerLacksIsLeftToSpark() throws Exception {
        connect();
        Map<String, byte[]> blocks = owner.write(1, 100, 200);
        List<String> lacking = List.of(
                "shuffle_0_9_0",
                "shuffle_0_1_2",
                "shuffle_0_1_-1",
                "shuffle_0_1_1_0",
                "shuffle_0_1_2147483647",
                "shuffle_0_1_0_2147483647",
                "shuffle_../0_1_0",
                "rdd_1_1",
                "");
        lacking.forEach(id -> blocks.put(id, null));

        assertThat(leftToSpark(blocks)).containsExactlyInAnyOrderElementsOf(lacking);
        assertThat(reader.counter("fallbacks.not_found")).isEqualTo(lacking.size());
    }

    @Test
    void pastTheMemoryLimitSparkFetchesTheRest() throws Exception {
        connect("memory.limit=16M");
        Map<String, byte[]> blocks = owner.write(1, 5 << 20, 5 << 20, 5 << 20, 100);

        assertThat(leftToSpark(blocks)).containsExactly("shuffle_0_1_2");
        assertThat(reader.counter("fallbacks.memory_limit")).isOne();
    }

    @Test
    void aBlockLargerThanMemoryGoesToDisk() throws Exception {
        connect("memory.limit=16M");
        Map<String, byte[]> blocks = owner.write(1, 100, 20 << 20);
        try (Reducer reducer = new Reducer(reader, blocks.keySet(), disk(folder))) {
            assertThat(reducer.finish().verify(blocks).leftToSpark).isEmpty();
        }
        try (Reducer reducer = new Reducer(reader, blocks.keySet(), disk(folder.resolve("missing")))) {
            assertThat(reducer.finish().leftToSpark).hasSize(2);
        }
        assertThat(reader.counter("fallbacks.disk_failure")).isEqualTo(2);
    }

    @Test
    void deletedFilesAreLetGoAndMakeRoomForOthers() throws Exception {
        connect("max.files=1");
        Map<String, byte[]> first = owner.write(1, 100);
        Map<String, byte[]> second = owner.write(2, 100);
        assertThat(leftToSpark(first)).isEmpty();
        assertThat(leftToSpark(second)).hasSize(1);
        assertThat(reader.counter("fallbacks.file_limit")).isOne();

        Files.delete(owner.mapFiles(0, 1).data());
        await(() -> owner.gauge("files.shared") == 0);
        assertThat(leftToSpark(second)).isEmpty();
    }

    @Test
    void aBlockThatCanNeverFitTakesNoRoomFromOthers() throws Exception {
        connect("max.files=1");

        assertThat(leftToSpark(owner.write(1, 17 << 20))).hasSize(1);
        assertThat(leftToSpark(owner.write(2, 100))).isEmpty();
    }

    @Test
    void aFullHeapWhileAConnectionFailsLosesNoBlock() throws Exception {
        connect("answer.timeout=300ms");
        Map<String, byte[]> blocks = owner.write(1, 100);
        owner.disk = new CompletableFuture<>();
        reader.heapIsFull.set(true);

        assertThat(leftToSpark(blocks)).hasSize(1);
        assertThat(reader.heapIsFull).isFalse();
    }

    @Test
    void aFileThatWasCutShortIsLeftToSpark() throws Exception {
        connect();
        Map<String, byte[]> blocks = owner.write(1, 100_000, 100_000);
        assertThat(leftToSpark(blocks)).isEmpty();
        Files.write(owner.mapFiles(0, 1).data(), new byte[0]);

        assertThat(leftToSpark(blocks)).hasSize(2);
        assertThat(reader.counter("fallbacks.transport_failure")).isEqualTo(2);
    }

    @Test
    void aTaskThatEndsAtAnyPointHoldsNothing() throws Exception {
        connect();
        Map<String, byte[]> blocks =
                owner.write(1, new Random(3).ints(100, 1, 30_000).toArray());
        Random random = new Random(4);
        for (int i = 0; i < 30; i++) {
            try (Reducer _ = new Reducer(reader, blocks.keySet(), i % 3 == 0 ? disk(folder) : null)) {
                LockSupport.parkNanos(random.nextInt(2_000_000));
            }
        }
        assertThat(leftToSpark(blocks)).isEmpty();
    }

    @Test
    void aBlockThatOutlivesItsTaskCannotBeRead() throws Exception {
        connect();
        Reducer reducer = new Reducer(reader, owner.write(1, 100).keySet(), null).finish();
        InputStream in = reducer.arrived.get("shuffle_0_1_0").createInputStream();
        reducer.end();

        assertThatIllegalStateException().isThrownBy(in::read).withMessageContaining("released");
    }

    @Test
    void anOwnerThatDoesNotAnswerIsGivenUpAndTriedAgain() throws Exception {
        connect("answer.timeout=300ms");
        Map<String, byte[]> blocks = owner.write(1, 100);
        owner.disk = new CompletableFuture<>();
        assertThat(leftToSpark(blocks)).hasSize(1);
        assertThat(reader.counter("fallbacks.transport_failure")).isPositive();

        owner.disk.complete(null);
        await(() -> leftToSpark(blocks).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void anOwnerThatGoesInMidFetchLosesNoBlock(int seed) throws Exception {
        connect("transport=" + (seed % 2 == 0 ? "shm" : "tcp"));
        Map<String, byte[]> blocks =
                owner.write(1, new Random(seed).ints(600, 1, 30_000).toArray());
        try (Reducer reducer = new Reducer(reader, blocks.keySet(), null)) {
            LockSupport.parkNanos(new Random(seed).nextInt(10_000_000));
            owner.close();
            reducer.finish().verify(blocks);
        }
        assertThat(leftToSpark(blocks)).hasSameSizeAs(blocks.keySet());
    }

    @Test
    void anExecutorThatIsStillStartingIsTriedAgain() throws Exception {
        start(null, null, "shm");
        Address address = reader.directory.remove("owner");
        Map<String, byte[]> blocks = owner.write(1, 100);
        assertThat(leftToSpark(blocks)).hasSize(1);

        reader.directory.put("owner", address);
        await(() -> leftToSpark(blocks).isEmpty());
    }

    @Test
    void anotherApplicationGetsNothing() throws Exception {
        start(ExecutorSide.derive("x", "app-1"), ExecutorSide.derive("x", "app-2"), "shm");
        assertRefusedFor("transport_failure");
    }

    @Test
    void whateverTakesOverAPortIsNotMistakenForItsOwner() throws Exception {
        start(null, null, "shm");
        reader.directory.computeIfPresent("owner", (_, address) -> new Address(address.port(), address.token() + 1));
        assertRefusedFor("transport_failure");
    }

    @Test
    void anOwnerWithNoTransportInCommonIsLeftToSpark() throws Exception {
        start(null, null, "tcp");
        assertRefusedFor("no_transport");
    }

    private void assertRefusedFor(String reason) throws Exception {
        Map<String, byte[]> blocks = owner.write(1, 100);
        await(() -> {
            assertThat(leftToSpark(blocks)).hasSize(1);
            return reader.counter("fallbacks." + reason) > 0;
        });
        assertThat(owner.gauge("files.shared")).isZero();
    }

    private void start(String ownersSecret, String readersSecret, String readersTransport) {
        owner = new FakeExecutor(folder, ownersSecret);
        reader = new FakeExecutor(folder, readersSecret, "transport=" + readersTransport);
        reader.directory.put("owner", owner.node.server().address());
    }

    /// Fetches wait only briefly for a connection, which a busy host may miss.
    private void connect(String... settings) throws Exception {
        owner = new FakeExecutor(folder, null, settings);
        reader = new FakeExecutor(folder, null, settings);
        reader.directory.put("owner", owner.node.server().address());
        await(() ->
                !leftToSpark(Map.of("rdd_0_0", new byte[0])).isEmpty() && reader.counter("fallbacks.not_found") > 0);
        reader.resetCounters();
    }

    private List<String> leftToSpark(Map<String, byte[]> blocks) throws IOException, InterruptedException {
        try (Reducer reducer = new Reducer(reader, blocks.keySet(), null)) {
            return reducer.finish().verify(blocks).leftToSpark;
        }
    }

    private static Fetch.Disk disk(Path folder) {
        DownloadFileManager files = new DownloadFileManager() {
            @Override
            public DownloadFile createTempFile(TransportConf conf) {
                return new SimpleDownloadFile(
                        folder.resolve(UUID.randomUUID().toString()).toFile(), conf);
            }

            @Override
            public boolean registerTempFileToClean(DownloadFile file) {
                return true;
            }
        };
        return new Fetch.Disk(files, new TransportConf("shuffle", MapConfigProvider.EMPTY));
    }

    private static void await(Callable<Boolean> condition) throws Exception {
        for (int tries = 0; !condition.call(); tries++) {
            assertThat(tries).as("tries").isLessThan(2000);
            Thread.sleep(10);
        }
    }
}
