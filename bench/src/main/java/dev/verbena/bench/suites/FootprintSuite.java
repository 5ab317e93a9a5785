package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.harness.Row.Figure;
import dev.verbena.bench.harness.Workload;
import dev.verbena.bench.peers.Programs;
import dev.verbena.lab.Child;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// Measures what Verbena costs apart from moving a message: memory, idle time and starting.
public final class FootprintSuite {
    private static final Duration SLEEP = Duration.ofSeconds(5);

    private FootprintSuite() {}

    public static List<Row> rows() {
        return List.of(
                new Row.Single("footprint/endpoints/shm", options -> endpoints("shm", options)),
                new Row.Single("footprint/endpoints/tcp", options -> endpoints("tcp", options)),
                new Row.Single("footprint/info", _ -> info()));
    }

    private static List<Figure> endpoints(String transport, Options options) throws IOException {
        Workload sleep = new Workload("footprint", Mode.SLEEP, 8);
        try (ProcessPair alone = Programs.launchVerbena(transport, 0, sleep, options);
                ProcessPair crowded = Programs.launchVerbena(transport, Programs.CROWD, sleep, options)) {
            // These rounds end when the compilers have finished with the handshakes.
            alone.run(SLEEP.toNanos() / 10);
            crowded.run(SLEEP.toNanos() / 5);
            long more = status(crowded.clientPid(), "VmRSS:") - status(alone.clientPid(), "VmRSS:");
            return List.of(
                    new Figure("Resident memory for each endpoint, KiB", (double) more / Programs.CROWD),
                    new Figure("A JVM asleep on 1,000 endpoints, % of a core", percentOfCoreAsleep(crowded)));
        }
    }

    static double percentOfCoreAsleep(ProcessPair pair) {
        Duration before = processorTime(pair);
        pair.run(SLEEP.toNanos());
        return 100 * (double) processorTime(pair).minus(before).toNanos() / (double) SLEEP.toNanos();
    }

    private static List<Figure> info() {
        List<String> without = new ArrayList<>(List.of("env", "VERBENA_LIBRARY_FABRIC=/absent"));
        without.addAll(verbena("info"));
        return List.of(
                new Figure("`verbena info`, median of 5, s", medianSeconds(verbena("info"))),
                new Figure("The same without libfabric, s", medianSeconds(without)));
    }

    private static double medianSeconds(List<String> command) {
        time(command);
        return (double) LongStream.generate(() -> time(command))
                        .limit(5)
                        .sorted()
                        .toArray()[2]
                / 1e9;
    }

    private static Duration processorTime(ProcessPair pair) {
        return ProcessHandle.of(pair.clientPid())
                .flatMap(process -> process.info().totalCpuDuration())
                .orElseThrow();
    }

    static List<String> verbena(String... arguments) {
        return Stream.concat(Stream.of(Lab.root().resolve("verbena").toString()), Stream.of(arguments))
                .toList();
    }

    static long time(List<String> command) {
        long start = System.nanoTime();
        try (Child child = Child.start(command)) {
            child.finish(Duration.ofMinutes(10)).successfully();
        }
        return System.nanoTime() - start;
    }

    /// Returns one of a process's counts, or a size in KiB.
    static long status(long process, String key) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process + "/status")).stream()
                .filter(line -> line.startsWith(key))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow();
    }
}
