package dev.verbena.spark;

import dev.verbena.lab.Child;
import dev.verbena.lab.Lab;
import dev.verbena.spark.jobs.Proofs;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;

/// One run of `spark/submit` with the packaged plug-in, given as the manual gives it.
final class Submission {
    static final Duration PATIENCE = Duration.ofMinutes(15);

    private static final Path MODULE = Lab.root().resolve("spark");

    private final Path home;
    private final List<String> variables = new ArrayList<>();
    private final List<String> options = new ArrayList<>();

    /// What the driver printed, and the logs of the driver and of each executor.
    record Logs(String out, String driver, List<String> executors) {}

    Submission(Path home) throws URISyntaxException {
        this.home = home;
        String classes = locationOf(Proofs.class) + ":" + locationOf(Assertions.class);
        String jvm = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Djava.io.tmpdir=" + home
                + " -Dlog4j2.configurationFile=" + MODULE.resolve("example/log4j2.properties");
        variable("VERBENA_LAB_SPARK_HOME", home);
        set("spark.jars", MODULE.resolve("target/verbena-spark.jar"));
        set("spark.plugins", "dev.verbena.spark.VerbenaPlugin");
        set("spark.driver.extraClassPath", classes).set("spark.executor.extraClassPath", classes);
        set(
                "spark.driver.extraJavaOptions",
                jvm + " -Dverbena.lab.faults.seed=" + Long.getLong("verbena.lab.faults.seed", 1));
        set("spark.executor.extraJavaOptions", jvm);
        set("spark.sql.warehouse.dir", home.resolve("warehouse"));
    }

    Submission set(String name, Object value) {
        options.addAll(List.of("--conf", name + "=" + value));
        return this;
    }

    Submission variable(String name, Object value) {
        variables.add(name + "=" + value);
        return this;
    }

    /// Lets Spark recover from the loss of an executor, and spares it the pauses.
    Submission withRetries() {
        return set("spark.task.maxFailures", 8)
                .set("spark.stage.maxConsecutiveAttempts", 8)
                .set("spark.shuffle.io.retryWait", "0s");
    }

    List<String> command(String main, Object... arguments) {
        List<String> command = new ArrayList<>(List.of("env"));
        command.addAll(variables);
        command.add(MODULE.resolve("submit").toString());
        command.addAll(options);
        command.addAll(List.of("--class", main, "spark-internal"));
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        return command;
    }

    Logs prove(Proofs.Step... steps) throws IOException {
        return run(command(Proofs.class.getName(), (Object[]) steps));
    }

    Logs run(List<String> command) throws IOException {
        try (Child driver = Child.start(command)) {
            Child.Result result = driver.finish(PATIENCE);
            Logs logs = new Logs(result.out(), result.err(), executorLogs());
            Assertions.assertThat(result.status()).as("%s", logs).isZero();
            return logs;
        }
    }

    private List<String> executorLogs() throws IOException {
        List<String> logs = new ArrayList<>();
        try (Stream<Path> files = Files.find(home, 4, (file, _) -> file.endsWith("stderr"))) {
            for (Path file : files.sorted().toList()) {
                logs.add(Files.readString(file));
            }
        }
        return logs;
    }

    private static Path locationOf(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }
}
