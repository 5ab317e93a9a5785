package dev.verbena.spark;

import static dev.verbena.spark.jobs.Proofs.Step.HUGE_BLOCK;
import static dev.verbena.spark.jobs.Proofs.Step.KILL;
import static dev.verbena.spark.jobs.Proofs.Step.LEFT_TO_SPARK;
import static dev.verbena.spark.jobs.Proofs.Step.MANY_SHUFFLES;
import static dev.verbena.spark.jobs.Proofs.Step.PARTLY_BY_SPARK;
import static dev.verbena.spark.jobs.Proofs.Step.SHUFFLE;
import static dev.verbena.spark.jobs.Proofs.Step.STORED_BLOCKS;
import static dev.verbena.spark.jobs.Proofs.Step.TASKS_THAT_END_EARLY;
import static dev.verbena.spark.jobs.Proofs.Step.TPCH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Model;
import dev.verbena.spark.Submission.Logs;
import dev.verbena.spark.jobs.OnlyInOneExecutor;
import dev.verbena.spark.jobs.Proofs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Real Spark, with a driver and two executors in JVMs of their own. [Proofs] has the assertions on the jobs.
@Tag("slow")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class ClusterTest {
    private static final String SECRET = "a secret that no log may show";

    @TempDir
    private Path home;

    private Submission spark;

    @BeforeEach
    void prepare() throws Exception {
        spark = new Submission(home);
    }

    @Test
    void anAuthenticatedJobRunsOnShmAndSurvivesAKill() throws IOException {
        Logs logs = spark.set("spark.authenticate", true)
                .set("spark.authenticate.secret", SECRET)
                .withRetries()
                .prove(SHUFFLE, KILL);

        assertThat(logs.driver()).containsOnlyOnce("Verbena fetched").containsPattern("blocks \\(.* MiB\\) on shm");
        assertThat(logs.executors())
                .hasSize(3)
                .allSatisfy(log -> assertThat(log).contains("with a secret"));
        // Spark itself starts each log with the executor's command line.
        assertThat(logs.toString().lines().filter(line -> !line.contains("Spark Executor Command")))
                .noneMatch(line -> line.contains(SECRET));
    }

    @Exhaustive
    @ParameterizedTest
    @ValueSource(strings = {"4.2.1", "4.3.0"})
    void eachLineOfSparkGivesTheSameResultsAndLeaksNothing(String version) throws IOException {
        spark.variable("VERBENA_LAB_SPARK", version)
                .set("spark.broadcast.blockSize", "64k")
                .set("spark.io.encryption.enabled", true)
                .set("spark.authenticate", true)
                .set("spark.authenticate.secret", SECRET)
                .prove(SHUFFLE, STORED_BLOCKS, TASKS_THAT_END_EARLY, TPCH);
    }

    @Exhaustive
    @Test
    void executorsDieAtSeededPoints() throws IOException {
        spark.withRetries().prove(KILL, KILL, KILL, KILL, KILL, KILL, KILL, KILL);
    }

    @Exhaustive
    @ParameterizedTest
    @ValueSource(strings = {"200m", "50k"})
    void oneRequestComesPartlyFromEachWhetherToMemoryOrToDisk(String largestInMemory) throws IOException {
        spark.set("spark.verbena.max.files", 5)
                .set("spark.network.maxRemoteBlockSizeFetchToMem", largestInMemory)
                .prove(PARTLY_BY_SPARK);
    }

    @Exhaustive
    @Test
    void twoHundredShufflesLeaveNothingBehind() throws IOException {
        System.out.println(spark.prove(MANY_SHUFFLES).out());
    }

    @Exhaustive
    @Test
    void aBlockOfOverTwoGibibytesArrives() throws IOException {
        spark.prove(HUGE_BLOCK);
    }

    @Exhaustive
    @Test
    void theModelsAdapterReadsEveryByte() throws IOException {
        Path log = home.resolve("device.log");
        try (Model model = new Model("roce").with("MLX5SIM_LOG", log)) {
            spark.set("spark.verbena.transport", "verbs").set("spark.broadcast.blockSize", "64k");
            Logs logs = spark.run(model.inside(spark.command(Proofs.class.getName(), SHUFFLE, STORED_BLOCKS)));

            Matcher summary =
                    Pattern.compile("blocks \\((.*) MiB\\) on verbs\\.").matcher(logs.driver());
            assertThat(summary.find()).as(logs.driver()).isTrue();
            double fetched = Double.parseDouble(summary.group(1));
            long read = Files.readAllLines(log).stream()
                    .mapToLong(ClusterTest::bytesRead)
                    .sum();
            System.out.println("the plug-in fetched " + fetched + " MiB, and the device read " + read + " bytes");
            assertThat(fetched).isGreaterThan(5);
            assertThat(read / (double) (1 << 20)).isBetween(fetched - 0.1, fetched + 0.1);
        }
    }

    @Exhaustive
    @Test
    void anExecutorWithoutThePluginIsLeftToSpark() throws IOException {
        Logs logs = spark.set("spark.plugins", OnlyInOneExecutor.class.getName() + ",dev.verbena.spark.VerbenaPlugin")
                .prove(LEFT_TO_SPARK);

        assertThat(logs.executors().getFirst()).containsOnlyOnce("Verbena does not run in the owner");
        assertThat(logs.executors().getLast()).containsOnlyOnce("Verbena stands aside");
        assertThat(logs.driver()).contains("Verbena fetched no blocks", "for no_plugin");
    }

    @Exhaustive
    @Test
    void withWireEncryptionItStandsAside() throws IOException {
        Logs logs = spark.set("spark.authenticate", true)
                .set("spark.authenticate.secret", SECRET)
                .set("spark.network.crypto.enabled", true)
                .prove(LEFT_TO_SPARK);

        assertThat(logs.driver()).containsOnlyOnce("Verbena stands aside: spark.network.crypto.enabled is on");
    }

    @Exhaustive
    @Test
    void aTransportThatCannotStartIsLeftToSpark() throws IOException {
        Logs logs = spark.set("spark.verbena.transport", "verbs")
                .set("spark.verbena.device", "no_such_device")
                .prove(LEFT_TO_SPARK);

        assertThat(logs.executors()).allSatisfy(log -> assertThat(log).containsOnlyOnce("Verbena stands aside"));
        assertThat(logs.driver()).contains("for unavailable");
    }

    @Exhaustive
    @Test
    void onAnOlderJdkItStandsAside() throws IOException {
        Optional<Path> jdk;
        try (Stream<Path> all = Files.list(Path.of("/usr/lib/jvm"))) {
            jdk = all.filter(folder -> folder.getFileName().toString().matches("java-(17|21)-.*"))
                    .findAny();
        }
        assumeTrue(jdk.isPresent(), "no JDK 17 or 21 is installed");
        String source = Lab.root().resolve("spark/example/WordCount.java").toString();
        String classes = home.resolve("classes").toString();
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "--release",
                                "17",
                                "-proc:none",
                                "-d",
                                classes,
                                "-cp",
                                System.getProperty("java.class.path"),
                                source))
                .isZero();
        spark.variable("VERBENA_LAB_SPARK_JAVA", jdk.get())
                .set("spark.driver.extraClassPath", classes)
                .set("spark.executor.extraClassPath", classes);

        Logs logs = spark.run(spark.command("example.WordCount", source));

        assertThat(logs.out()).contains(" import");
        assertThat(logs.driver()).containsOnlyOnce("Verbena stands aside: it needs JDK 25");
        assertThat(logs.executors()).allSatisfy(log -> assertThat(log).containsOnlyOnce("it needs JDK 25"));
    }

    /// Returns the length of the RDMA read that a line of the model's log shows, or 0 for any other line.
    private static long bytesRead(String line) {
        List<String> words = List.of(line.split(" ", -1));
        ByteBuffer entry =
                words.getFirst().equals("wqe") ? ByteBuffer.wrap(HexFormat.of().parseHex(words.getLast())) : null;
        // The opcode ends the first word. The data segment follows the control and the remote address segments.
        return entry != null && entry.get(3) == 0x10 && entry.capacity() >= 48 ? entry.getInt(32) : 0;
    }
}
