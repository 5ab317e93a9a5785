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
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// Measures what Verbena costs apart from moving a message: memory, idle time, starting, and a long copy.
public final class FootprintSuite {
    private static final Duration SLEEP = Duration.ofSeconds(5);
    private static final long GIGABYTE = 1_000_000_000;

    /// How long a copy took, and the server's peak resident memory.
    private record Copy(double seconds, long kibibytes) {}

    private FootprintSuite() {}

    public static List<Row> rows() {
        return List.of(
                new Row.Single("footprint/endpoints/shm", options -> endpoints("shm", options)),
                new Row.Single("footprint/endpoints/tcp", options -> endpoints("tcp", options)),
                new Row.Single("footprint/info", _ -> info()),
                new Row.Single("footprint/copy", _ -> copies()));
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
        time(verbena("info"));
        long[] nanos = LongStream.generate(() -> time(verbena("info")))
                .limit(5)
                .sorted()
                .toArray();
        return List.of(new Figure("`verbena info`, median of 5, s", (double) nanos[2] / 1e9));
    }

    private static List<Figure> copies() throws IOException {
        // The script builds the command line at its first run.
        time(verbena("--version"));
        Copy small = copy(GIGABYTE);
        Copy large = copy(10 * GIGABYTE);
        return List.of(
                new Figure("`verbena copy` of 1 GB, s", small.seconds()),
                new Figure("`verbena copy` of 10 GB, s", large.seconds()),
                new Figure("The server's peak memory for 1 GB, MiB", (double) small.kibibytes() / 1024),
                new Figure("The server's peak memory for 10 GB, MiB", (double) large.kibibytes() / 1024));
    }

    private static Duration processorTime(ProcessPair pair) {
        return ProcessHandle.of(pair.clientPid())
                .flatMap(process -> process.info().totalCpuDuration())
                .orElseThrow();
    }

    private static Copy copy(long size) throws IOException {
        Path target = Lab.root().resolve("bench/target");
        Path served = Files.createDirectories(target.resolve("served"));
        Path source = target.resolve("sparse");
        try (RandomAccessFile file = new RandomAccessFile(source.toFile(), "rw");
                Child server = Child.start(verbena("serve", "--port", "0", "--dir", served.toString()))) {
            file.setLength(size);
            String address = server.readLine().substring("listening on ".length());
            return new Copy(
                    (double) time(verbena("copy", source.toString(), address)) / 1e9, status(server.pid(), "VmHWM:"));
        } finally {
            Files.deleteIfExists(source);
            Files.deleteIfExists(served.resolve("sparse"));
        }
    }

    private static List<String> verbena(String... arguments) {
        return Stream.concat(Stream.of(Lab.root().resolve("verbena").toString()), Stream.of(arguments))
                .toList();
    }

    private static long time(List<String> command) {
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
