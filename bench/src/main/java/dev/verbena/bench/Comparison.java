package dev.verbena.bench;

import java.util.ArrayList;
import dev.verbena.lab.Gcc;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.nio.file.Path;
import java.util.regex.Pattern;

/// Measures Verbena beside C in alternating rounds, and prints a Markdown table for each libfabric.
///
/// Arguments: an optional pattern that picks rows by their text.
public final class Comparison {
    private static final int ROUNDS = Integer.getInteger("rounds", 41);
    private static final long ROUND_NANOS = 50_000_000;
    private static final long WARM_UP_NANOS = 4_000_000_000L;
    private static final long WARM_UP_OPERATIONS = 30_000;

    /// A row. For latency the target is the most that Java's may be, and for bandwidth the least.
    record Case(String provider, String mode, int size, double target) {
        boolean isLatency() {
            return mode.equals("tagged") || mode.equals("send");
        }

        String title() {
            String bytes = size < 1024 ? size + " B" : size < 1 << 20 ? size / 1024 + " KiB" : (size >> 20) + " MiB";
            return (mode.equals("tagged") ? "`ofi` API, tagged, " + provider : "`ofi:" + provider + "`, " + mode) + ", " + bytes;
        }
    }

    /// One side's figures: half a round trip in ns, or MB/s.
    record Figures(double best, double median, long garbage, long operations) {}

    private static final List<Case> CASES = List.of(
            new Case("tcp", "tagged", 8, 1.05),
            new Case("tcp", "tagged", 64 << 10, 1.05),
            new Case("shm", "tagged", 8, 1.05),
            new Case("shm", "tagged", 64 << 10, 1.05),
            new Case("tcp", "send", 8, 1.15),
            new Case("tcp", "read", 1 << 20, 0.9),
            new Case("tcp", "write", 1 << 20, 0.9));

    private Comparison() {}

    public static void main(String[] arguments) {
        Pattern wanted = Pattern.compile(arguments.length == 0 ? "" : arguments[0]);
        Path program = compile(Lab.root().resolve("bench/target"));
        Map<String, String> libraries = new LinkedHashMap<>(Map.of("system libfabric", "libfabric.so.1"));
        if (Lab.hasLibfabric2()) {
            libraries.put("libfabric 2", Lab.libfabric2());
        }
        libraries.forEach((name, library) -> {
            System.out.printf("%n| %s | C best | C median | Java best | Java median | Ratio | Target | Garbage |%n", name);
            System.out.println("|---|--:|--:|--:|--:|--:|---|--:|");
            CASES.stream()
                    .filter(row -> wanted.matcher(name + " " + row.title()).find())
                    .forEach(row -> System.out.println(format(row, measure(row, program, library, ROUNDS, true))));
        });
    }

    static Path compile(Path folder) {
        Path program = folder.resolve("ofi_peer");
        Gcc.run("-O3", "-o", program, Lab.root().resolve("bench/src/main/c/ofi_peer.c"), "-lfabric").successfully();
        return program;
    }

    /// Returns C's figures, and then Java's.
    static List<Figures> measure(Case row, Path program, String library, int rounds, boolean warmUp) {
        // Verbena sets the same variable for itself.
        List<String> c = List.of("env", "FI_OFI_RXM_ENABLE_DYN_RBUF=0", "LD_PRELOAD=" + library, program.toString());
        List<String> java = new Jvm().property("verbena.library.fabric", library).command(Player.class);
        String[] arguments = {row.provider(), row.mode(), String.valueOf(row.size())};
        try (Pair first = new Pair(c, arguments);
                Pair second = new Pair(java, arguments)) {
            first.run(100);
            long operations = Math.max(16, ROUND_NANOS * 200 / first.run(200).nanos());
            for (long spent = 0, done = 0; warmUp && (spent < WARM_UP_NANOS || done < WARM_UP_OPERATIONS); done += operations) {
                spent += second.run(operations).nanos();
            }
            operations = Math.max(16, ROUND_NANOS * operations / first.run(operations).nanos());
            List<Pair.Round> cRounds = new ArrayList<>();
            List<Pair.Round> javaRounds = new ArrayList<>();
            for (int round = 0; round < rounds; round++) {
                cRounds.add(first.run(operations));
                javaRounds.add(second.run(operations));
            }
            return List.of(summarize(row, cRounds, operations), summarize(row, javaRounds, operations));
        }
    }

    private static Figures summarize(Case row, List<Pair.Round> rounds, long operations) {
        double[] figures = rounds.stream()
                .mapToDouble(round -> (double) round.nanos() / (double) operations)
                .sorted()
                .map(nanos -> row.isLatency() ? nanos / 2 : 1000.0 * row.size() / nanos)
                .toArray();
        long garbage = rounds.stream().mapToLong(Pair.Round::garbage).sum();
        return new Figures(figures[0], figures[figures.length / 2], garbage, operations * rounds.size());
    }

    /// Shared memory's speed jumps between two levels with the placement of virtual cores, so it compares bests.
    private static String format(Case row, List<Figures> both) {
        Figures c = both.getFirst();
        Figures java = both.getLast();
        double ratio = row.provider().equals("shm") ? java.best() / c.best() : java.median() / c.median();
        boolean met = row.isLatency() ? ratio <= row.target() : ratio >= row.target();
        return String.format(
                Locale.ROOT,
                "| %s, %s | %,.0f | %,.0f | %,.0f | %,.0f | %.3f | %s %.2f%s | %.2f |",
                row.title(), row.isLatency() ? "ns" : "MB/s", c.best(), c.median(), java.best(), java.median(), ratio,
                row.isLatency() ? "<=" : ">=", row.target(), met ? "" : " **missed**", (double) java.garbage() / (double) java.operations());
    }
}
