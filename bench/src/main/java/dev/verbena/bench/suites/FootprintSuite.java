package dev.verbena.bench.suites;

import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.bench.peers.JavaPeer;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// Measures what Verbena costs apart from moving a message: memory, idle time, starting, and a long copy.
public final class FootprintSuite {
    private static final int ENDPOINTS = 1000;
    private static final Duration SLEEP = Duration.ofSeconds(5);
    private static final long GIGABYTE = 1_000_000_000;

    /// How long a copy took, and the server's peak resident memory.
    private record Copy(double seconds, long kibibytes) {}

    private FootprintSuite() {}

    public static void main(String[] arguments) throws IOException {
        System.out.println("\n| Cost | Measured | Target |\n|---|--:|---|");
        for (String transport : List.of("shm", "tcp")) {
            measureEndpoints(transport);
        }
        Child.run(verbena("info")).successfully();
        long[] nanos = LongStream.generate(() -> time(verbena("info")))
                .limit(5)
                .sorted()
                .toArray();
        row("`verbena info`, median of 5, s", (double) nanos[2] / 1e9, 1);
        Copy small = copy(GIGABYTE);
        Copy large = copy(10 * GIGABYTE);
        row(
                String.format(
                        Locale.ROOT,
                        "`verbena copy`, 10 GB over 1 GB (%.1f and %.1f s)",
                        large.seconds(),
                        small.seconds()),
                large.seconds() / small.seconds(),
                11);
        row(
                "The server's peak memory in those (%d and %d MiB)"
                        .formatted(large.kibibytes() >> 10, small.kibibytes() >> 10),
                (double) large.kibibytes() / (double) small.kibibytes(),
                1.1);
    }

    private static void measureEndpoints(String transport) throws IOException {
        try (ProcessPair alone = sleepers(transport, 0);
                ProcessPair crowded = sleepers(transport, ENDPOINTS)) {
            alone.run(SLEEP.toNanos() / 5);
            // The compiler is still busy with the handshakes for some seconds.
            crowded.run(SLEEP.toNanos());
            long more = status(crowded.clientPid(), "VmRSS:") - status(alone.clientPid(), "VmRSS:");
            row("Resident memory for each `" + transport + "` endpoint, KiB", (double) more / ENDPOINTS, 128);
            Duration before = processorTime(crowded);
            crowded.run(SLEEP.toNanos());
            double share = (double) processorTime(crowded).minus(before).toNanos() / (double) SLEEP.toNanos();
            row("A JVM asleep on 1,000 `" + transport + "` endpoints, % of a core", 100 * share, 1);
        }
    }

    private static ProcessPair sleepers(String transport, int idle) {
        return new ProcessPair(new Jvm().property("idle", idle).command(JavaPeer.class), transport, "sleep", "8");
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

    /// Returns one of a process's sizes, in KiB.
    private static long status(long process, String key) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process + "/status")).stream()
                .filter(line -> line.startsWith(key))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow();
    }

    private static void row(String title, double value, double most) {
        System.out.printf(
                Locale.ROOT,
                "| %s | %.2f | <= %s%s |%n",
                title,
                value,
                String.valueOf(most).replaceAll("\\.0$", ""),
                value <= most ? "" : ", **missed**");
    }
}
