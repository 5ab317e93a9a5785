package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Figures;
import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.bench.harness.RunningProgram;
import dev.verbena.bench.peers.JavaPeer;
import dev.verbena.lab.Gcc;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// Measures Verbena beside C in alternating rounds, and prints a Markdown table for each libfabric.
///
/// Arguments: an optional pattern that picks rows by their text.
public final class OfiSuite {
    private static final long ROUND_NANOS = 20_000_000;
    private static final Effort FULL = new Effort(Integer.getInteger("launches", 3), 40, 30_000, 3_000_000_000L);

    public record Effort(int launches, int rounds, long warmUpOperations, long warmUpNanos) {}

    /// A row. For latency the target is the most that Java's may be, and for bandwidth the least.
    public record Case(String provider, String mode, int size, double target) {
        boolean isLatency() {
            return mode.equals("tagged") || mode.equals("send");
        }

        String title() {
            return (mode.equals("tagged") ? "`ofi` API, tagged, " + provider : "`ofi:" + provider + "`, " + mode) + ", "
                    + bytes(size);
        }
    }

    private static final List<Case> CASES = List.of(
            new Case("tcp", "tagged", 8, 1.05),
            new Case("tcp", "tagged", 64 << 10, 1.05),
            new Case("shm", "tagged", 8, 1.05),
            new Case("shm", "tagged", 64 << 10, 1.05),
            new Case("tcp", "send", 8, 1.15),
            new Case("tcp", "read", 1 << 20, 0.9),
            new Case("tcp", "write", 1 << 20, 0.9));

    private OfiSuite() {}

    public static void main(String[] arguments) {
        Pattern wanted = Pattern.compile(arguments.length == 0 ? "" : arguments[0]);
        Path program = compile(Lab.root().resolve("bench/target"));
        Map<String, String> libraries = new LinkedHashMap<>(Map.of("system libfabric", "libfabric.so.1"));
        if (Lab.hasLibfabric2()) {
            libraries.put("libfabric 2", Lab.libfabric2());
        }
        libraries.forEach((name, library) -> {
            System.out.printf(
                    "%n| %s | C, best / median | Java, best / median | Ratio | Target | Ratio to threaded C | Garbage, B |%n",
                    name);
            System.out.println("|---|--:|--:|--:|---|--:|--:|");
            CASES.stream()
                    .filter(row -> wanted.matcher(name + " " + row.title()).find())
                    .forEach(row -> System.out.println(format(row, measure(row, program, library, FULL))));
        });
    }

    public static String bytes(int size) {
        return size < 1024 ? size + " B" : size < 1 << 20 ? size / 1024 + " KiB" : (size >> 20) + " MiB";
    }

    public static Path compile(Path folder) {
        Path program = folder.resolve("ofi_peer");
        Gcc.run("-O3", "-o", program, Lab.root().resolve("bench/src/main/c/ofi_peer.c"), "-lfabric")
                .successfully();
        return program;
    }

    /// Returns the figures of C, of C with a second thread, and of Java.
    ///
    /// Where a process's pages lie shifts its speed for as long as it lives, so each is launched several times.
    public static List<Figures> measure(Case row, Path program, String library, Effort effort) {
        // Verbena sets the same variable for itself.
        List<String> c = List.of("env", "FI_OFI_RXM_ENABLE_DYN_RBUF=0", "LD_PRELOAD=" + library, program.toString());
        List<String> threaded = Stream.concat(Stream.of("env", "OFI_PEER_THREADED=1"), c.stream())
                .toList();
        List<String> java =
                new Jvm().property("verbena.library.fabric", library).command(JavaPeer.class);
        String size = String.valueOf(row.size());
        String[] arguments = {row.provider(), row.mode(), size};
        String subject = row.mode().equals("tagged") ? row.provider() : "ofi:" + row.provider();
        List<List<RunningProgram.Round>> rounds = List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (int launch = 0; launch < effort.launches(); launch++) {
            try (ProcessPair first = new ProcessPair(c, arguments);
                    ProcessPair second = new ProcessPair(threaded, arguments);
                    ProcessPair third = new ProcessPair(java, subject, row.mode(), size)) {
                List<ProcessPair> pairs = List.of(first, second, third);
                pairs.forEach(pair -> pair.run(100));
                long operations =
                        Math.max(16, ROUND_NANOS * 200 / first.run(200).nanos());
                for (long done = 0, spent = 0;
                        done < effort.warmUpOperations() || spent < effort.warmUpNanos();
                        done += operations) {
                    spent += third.run(operations).nanos();
                }
                for (int turn = 0; turn < effort.rounds() * pairs.size(); turn++) {
                    rounds.get(turn % pairs.size())
                            .add(pairs.get(turn % pairs.size()).run(operations));
                }
            }
        }
        return rounds.stream()
                .map(each -> Figures.of(each, nanos -> row.isLatency() ? nanos / 2 : 1000.0 * row.size() / nanos))
                .toList();
    }

    /// Shared memory's speed jumps between two levels with the placement of virtual cores, so it compares bests.
    private static String format(Case row, List<Figures> all) {
        Figures c = all.getFirst();
        Figures java = all.getLast();
        ToDoubleFunction<Figures> compared = row.provider().equals("shm") ? Figures::best : Figures::median;
        double ratio = compared.applyAsDouble(java) / compared.applyAsDouble(c);
        boolean met = row.isLatency() ? ratio <= row.target() : ratio >= row.target();
        return String.format(
                Locale.ROOT,
                "| %s, %s | %,.0f / %,.0f | %,.0f / %,.0f | %.2f | %s %.2f%s | %.2f | %.2f |",
                row.title(),
                row.isLatency() ? "ns" : "MB/s",
                c.best(),
                c.median(),
                java.best(),
                java.median(),
                ratio,
                row.isLatency() ? "<=" : ">=",
                row.target(),
                met ? "" : ", **missed**",
                compared.applyAsDouble(java) / compared.applyAsDouble(all.get(1)),
                java.garbagePerOperation());
    }
}
