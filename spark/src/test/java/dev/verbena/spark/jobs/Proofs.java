package dev.verbena.spark.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.verbena.spark.jobs.Application.Account;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.spark.ExceptionFailure;
import org.apache.spark.FetchFailed;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkExecutorInfo;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.StorageLevels;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Row;
import org.apache.spark.storage.StorageLevel;

/// The driver's part of `ClusterTest`. It runs the steps that its arguments name, and fails if one does.
public final class Proofs {
    public enum Step {
        SHUFFLE,
        STORED_BLOCKS,
        TASKS_THAT_END_EARLY,
        KILL,
        LEFT_TO_SPARK,
        PARTLY_BY_SPARK,
        TPCH,
        MANY_SHUFFLES,
        HUGE_BLOCK
    }

    private final Application application;
    private final Random random = new Random(Long.getLong("verbena.lab.faults.seed", 1));
    private int kills;

    private Proofs(Application application) {
        this.application = application;
    }

    public static void main(String[] steps) throws Exception {
        try (Application application = new Application()) {
            Proofs proofs = new Proofs(application);
            for (String step : steps) {
                proofs.run(Step.valueOf(step));
            }
        }
    }

    private void run(Step step) throws Exception {
        if (step != Step.LEFT_TO_SPARK) {
            application.awaitConnections();
        }
        switch (step) {
            case SHUFFLE -> shuffle();
            case STORED_BLOCKS -> storedBlocks();
            case TASKS_THAT_END_EARLY -> tasksThatEndEarly();
            case KILL -> kill();
            case LEFT_TO_SPARK -> leftToSpark();
            case PARTLY_BY_SPARK -> partlyBySpark();
            case TPCH -> tpch();
            case MANY_SHUFFLES -> manyShuffles();
            case HUGE_BLOCK -> allByVerbena(() -> new Shuffle(2, 1, (2L << 30) + (1 << 20)).run(application.spark));
        }
    }

    private void shuffle() throws Exception {
        allByVerbena(() -> new Shuffle(4, 4, 300_000).run(application.spark));
        awaitNothingHeld();
    }

    private void storedBlocks() throws Exception {
        for (StorageLevel level : List.of(StorageLevels.MEMORY_ONLY_SER, StorageLevels.DISK_ONLY)) {
            Cache cache = new Cache(application, level, 4, 600_000);
            application.useVerbena(false);
            List<Long> expected = cache.fetchAll();
            application.useVerbena(true);
            Account account = application.account(
                    () -> assertThat(cache.fetchAll()).hasSize(4).isEqualTo(expected));
            assertThat(account.gain("blocks.")).isGreaterThanOrEqualTo(4);
            // This would wait for ever if the owner had kept a block locked.
            cache.drop();
        }

        // Once one executor has the pieces, the other prefers that one to the driver for about half of them.
        byte[] value = new byte[2 << 20];
        random.nextBytes(value);
        Broadcast<byte[]> broadcast = application.spark.broadcast(value);
        String first = application.inEachExecutor(() -> 0).keySet().iterator().next();
        var _ = application.inEachExecutor(
                () -> SparkEnv.get().executorId().equals(first) ? broadcast.value().length : 0);
        Account account = application.account(
                () -> assertThat(application.inEachExecutor(broadcast::value).values())
                        .allSatisfy(copy -> assertThat(copy).isEqualTo(value)));
        assertThat(account.gain("bytes.")).isGreaterThan(100_000);
        awaitNothingHeld();
    }

    /// Speculation kills the slower attempt in the same way as cancelling does.
    private void tasksThatEndEarly() throws Exception {
        JavaPairRDD<Integer, byte[]> shuffled = new Shuffle(8, 2, 200_000).define(application.spark);
        assertThat(shuffled.take(1)).hasSize(1);
        assertThatThrownBy(() -> shuffled.foreach(_ -> {
                    throw new IllegalStateException("on purpose");
                }))
                .hasMessageContaining("on purpose");

        application.spark.setJobGroup("doomed", "", true);
        var job = shuffled.foreachAsync(_ -> Thread.sleep(600_000));
        application.spark.clearJobGroup();
        Application.await("the tasks run", () -> runningTasks() == 2);
        Thread.sleep(500);
        application.spark.cancelJobGroup("doomed");
        assertThatThrownBy(job::get).cause().hasMessageContaining("cancelled");
        Shuffle.remove(shuffled);
        awaitNothingHeld();
    }

    /// Once one executor has fetched a seeded number of blocks, it kills the other, or in turn itself.
    private void kill() throws Exception {
        // A task has several blocks in flight, and each takes longer than the killer's poll.
        Shuffle shuffle = new Shuffle(8, 12, 1_500_000);
        Map<String, Long> processes =
                application.inEachExecutor(() -> ProcessHandle.current().pid());
        List<String> executors = List.copyOf(processes.keySet());
        String fetcher = executors.getFirst();
        long victim = processes.get(kills++ % 2 == 0 ? executors.getLast() : fetcher);
        int point = 1 + random.nextInt(8);
        var _ = application.inEachExecutor(() -> {
            if (SparkEnv.get().executorId().equals(fetcher)) {
                killAfter(point, victim);
            }
            return 0;
        });
        var _ = application.takeEndedTasks();

        shuffle.run(application.spark);

        var reasons = application.takeEndedTasks().stream()
                .map(SparkListenerTaskEnd::reason)
                .toList();
        assertThat(ProcessHandle.of(victim))
                .as("the victim, after %d blocks", point)
                .isEmpty();
        assertThat(reasons)
                .hasAtLeastOneElementOfType(FetchFailed.class)
                .doesNotHaveAnyElementsOfTypes(ExceptionFailure.class);
        application.awaitConnections();
        awaitNothingHeld();
    }

    private static void killAfter(int blocks, long victim) {
        long target = Application.sum(Application.metricsHere(), "blocks.") + blocks;
        Thread.ofPlatform().daemon().start(() -> {
            while (Application.sum(Application.metricsHere(), "blocks.") < target) {
                LockSupport.parkNanos(200_000);
            }
            if (victim == ProcessHandle.current().pid()) {
                Runtime.getRuntime().halt(137);
            }
            ProcessHandle.of(victim).ifPresent(ProcessHandle::destroyForcibly);
        });
    }

    private void leftToSpark() throws Exception {
        for (int i = 0; i < 3; i++) {
            Account account = application.account(() -> new Shuffle(4, 4, 300_000).run(application.spark));
            assertThat(account.remoteBytes()).isPositive();
            assertThat(account.gain("bytes.")).isZero();
            Thread.sleep(1000);
        }
    }

    /// Each executor has more files than it may share.
    private void partlyBySpark() throws Exception {
        Account account = application.account(() -> new Shuffle(32, 4, 100_000).run(application.spark));
        assertThat(account.gain("fallbacks.file_limit")).isPositive();
        assertThat(account.gain("bytes.")).isPositive().isLessThan(account.remoteBytes());
        awaitNothingHeld();
    }

    private void tpch() throws Exception {
        Tpch tpch = new Tpch(application, Tpch.TINY);
        for (int number = 1; number <= Tpch.QUERIES; number++) {
            int query = number;
            List<Row> rows = sameBothWays("query " + query, () -> tpch.query(query));
            List<List<String>> answer = Tpch.answer(query);
            assertThat(rows).as("query %d", query).hasSameSizeAs(answer);
            for (int row = 0; row < rows.size(); row++) {
                for (int field = 0; field < rows.get(row).size(); field++) {
                    // The answers are rounded.
                    if (rows.get(row).get(field) instanceof Number value) {
                        assertThat(new BigDecimal(value.toString()))
                                .as("query %d, row %d", query, row)
                                .isCloseTo(new BigDecimal(answer.get(row).get(field)), within(new BigDecimal("0.01")));
                    }
                }
            }
        }
        assertThat(sameBothWays(
                        "a sort",
                        () -> tpch.sql("SELECT * FROM lineitem ORDER BY l_comment, l_orderkey, l_linenumber")))
                .hasSize(60_175);

        tpch.sql("SET spark.verbena.enabled = false");
        // The jobs that read the metrics are not SQL, so their code may still come through the plug-in.
        Account account = application.account(() -> tpch.query(3));
        assertThat(account.gain("bytes.")).isLessThan(account.remoteBytes() / 4);
    }

    private List<Row> sameBothWays(String what, Callable<List<Row>> query) throws Exception {
        List<Row> plain = new ArrayList<>();
        application.useVerbena(false);
        assertThat(application.account(() -> plain.addAll(query.call())).gain("bytes."))
                .isZero();
        application.useVerbena(true);
        Account account =
                application.account(() -> assertThat(query.call()).as(what).isEqualTo(plain));
        assertThat(account.gain("bytes.")).as(what).isGreaterThanOrEqualTo(account.remoteBytes());
        // At this scale no part matches query 17, so Spark drops its joins and fetches nothing.
        if (!what.equals("query 17")) {
            assertThat(account.remoteBytes()).as(what).isPositive();
        }
        return plain;
    }

    private void manyShuffles() throws Exception {
        Map<String, Long> early = heldAfter(20);
        Map<String, Long> late = heldAfter(180);
        System.out.println("after 20 shuffles: " + early + "\nafter 200: " + late);
        // Each shuffle has eight files, so one leak for each shuffle or file would be far beyond these margins.
        assertThat(late.get("descriptors")).isLessThanOrEqualTo(early.get("descriptors") + 10);
        assertThat(late.get("mappings")).isLessThanOrEqualTo(early.get("mappings") + 60);
        assertThat(late.get("memory.allocated")).isEqualTo(early.get("memory.allocated"));
        assertThat(late.get("resident shared")).isLessThanOrEqualTo(early.get("resident shared") + (4 << 20));
        assertThat(late.get("heap")).isLessThanOrEqualTo(early.get("heap") + (8 << 20));
    }

    private Map<String, Long> heldAfter(int shuffles) throws Exception {
        allByVerbena(() -> {
            for (int i = 0; i < shuffles; i++) {
                new Shuffle(8, 4, 100_000).run(application.spark);
            }
        });
        awaitNothingHeld();
        // A reader on shm keeps a peer's file for up to two seconds.
        Application.await("no file is open or mapped", () -> {
            Map<String, Long> held = application.total(Footprint::held);
            return held.get("open shuffle files") + held.get("mapped shuffle files") == 0;
        });
        return application.total(Footprint::held);
    }

    private void allByVerbena(Application.Work work) throws Exception {
        Account account = application.account(work);
        assertThat(account.gain("fallbacks.")).as("%s", account.gains()).isZero();
        assertThat(account.remoteBytes()).isPositive();
        // A task's own code is a broadcast block, which may come from the other executor too.
        assertThat(account.gain("bytes.")).isGreaterThanOrEqualTo(account.remoteBytes());
    }

    private void awaitNothingHeld() throws Exception {
        Application.await("the buffers are free", () -> application.metric("memory.buffers") == 0);
        Application.await("the files are let go", () -> application.metric("files.shared") == 0);
    }

    private int runningTasks() {
        return Stream.of(application.spark.sc().statusTracker().getExecutorInfos())
                .mapToInt(SparkExecutorInfo::numRunningTasks)
                .sum();
    }
}
