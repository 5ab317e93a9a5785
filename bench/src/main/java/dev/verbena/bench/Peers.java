package dev.verbena.bench;

import static dev.verbena.bench.Contestant.AERON;
import static dev.verbena.bench.Contestant.JUCX;
import static dev.verbena.bench.Contestant.LIBFABRIC;
import static dev.verbena.bench.Contestant.MEMCPY;
import static dev.verbena.bench.Contestant.NIO;
import static dev.verbena.bench.Contestant.SHM;
import static dev.verbena.bench.Contestant.SHM_CROWDED;
import static dev.verbena.bench.Contestant.TCP;
import static dev.verbena.bench.Contestant.TCP_CROWDED;
import static dev.verbena.bench.Contestant.UCX;
import static dev.verbena.bench.Contestant.UNIX;
import static java.util.Objects.requireNonNull;

import dev.verbena.lab.Lab;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// Races the built-in transports against every other way between two processes, and prints and plots the results.
///
/// Arguments: an optional pattern that picks races by their title, and then nothing is plotted.
public final class Peers {
    private static final Comparison.Effort EFFORT =
            new Comparison.Effort(Integer.getInteger("launches", 1), 20, 30_000, 2_500_000_000L);

    /// Compares bests on shared memory, whose speed jumps between two levels, and medians elsewhere.
    private record Target(String race, Contestant ours, Contestant theirs, double limit) {}

    private static final List<Target> TARGETS = List.of(
            new Target("ping-pong, 8 B", SHM, UCX, 1.1),
            new Target("ping-pong, 8 B", SHM, JUCX, 1.0 / 3),
            new Target("ping-pong, 8 B", SHM, AERON, 1),
            new Target("stream, 8 B", SHM, AERON, 1),
            new Target("read, 1 MiB", SHM, MEMCPY, 0.9),
            new Target("write, 1 MiB", SHM, MEMCPY, 0.9),
            new Target("ping-pong, 8 B", TCP, NIO, 1.1),
            new Target("write, 1 MiB", TCP, NIO, 0.9),
            new Target("read, 1 MiB", TCP, NIO, 0.9),
            new Target("ping-pong, 8 B", SHM_CROWDED, SHM, 1.2),
            new Target("ping-pong, 8 B", TCP_CROWDED, TCP, 1.2));

    private Peers() {}

    public static void main(String[] arguments) throws IOException {
        Pattern wanted = Pattern.compile(arguments.length == 0 ? "" : arguments[0]);
        Map<Race, Map<Contestant, Figures>> results = new LinkedHashMap<>();
        races().stream()
                .filter(race -> wanted.matcher(race.title()).find())
                .forEach(race -> results.put(race, race.run(EFFORT)));
        printTargets(results);
        printTable("Ping-pong, ns", results, "send");
        printTable("Stream, MB/s", results, "stream");
        printTable("Remote memory, MB/s", results, "read|write");
        if (arguments.length == 0) {
            Plot.write(Lab.root().resolve("docs/latency.svg"), "Half a round trip, ns (best round)", results, "send");
            Plot.write(
                    Lab.root().resolve("docs/bandwidth.svg"),
                    "Stream of messages, MB/s (best round)",
                    results,
                    "stream");
        }
    }

    private static List<Race> races() {
        List<Race> races = new ArrayList<>();
        for (int size : List.of(8, 256, 4096, 65_536)) {
            List<Contestant> all = List.of(SHM, UCX, JUCX, AERON, TCP, NIO, UNIX);
            List<Contestant> more = size == 8 ? List.of(LIBFABRIC, SHM_CROWDED, TCP_CROWDED) : List.of(LIBFABRIC);
            races.add(new Race(
                    "send", size, Stream.concat(all.stream(), more.stream()).toList()));
            races.add(new Race("stream", size, all));
        }
        for (String mode : List.of("read", "write")) {
            races.add(new Race(mode, 1 << 20, List.of(SHM, UCX, MEMCPY, TCP, NIO)));
        }
        return races;
    }

    private static void printTargets(Map<Race, Map<Contestant, Figures>> results) {
        System.out.println("\n| Race | Ours | Beside | Ratio | Target |\n|---|---|---|--:|---|");
        results.forEach((race, figures) -> TARGETS.stream()
                .filter(target -> target.race().equals(race.title()))
                .forEach(target -> {
                    Figures ours = requireNonNull(figures.get(target.ours()));
                    Figures theirs = requireNonNull(figures.get(target.theirs()));
                    double ratio = target.ours() == SHM || target.ours() == SHM_CROWDED
                            ? ours.best() / theirs.best()
                            : ours.median() / theirs.median();
                    boolean met = race.isLatency() ? ratio <= target.limit() : ratio >= target.limit();
                    System.out.printf(
                            Locale.ROOT,
                            "| %s | %s | %s | %.2f | %s %.2f%s |%n",
                            race.title(),
                            target.ours().title,
                            target.theirs().title,
                            ratio,
                            race.isLatency() ? "<=" : ">=",
                            target.limit(),
                            met ? "" : ", **missed**");
                }));
    }

    private static void printTable(String heading, Map<Race, Map<Contestant, Figures>> results, String modes) {
        List<Race> races = results.keySet().stream()
                .filter(race -> race.mode().matches(modes))
                .toList();
        StringBuilder table = new StringBuilder("\n| " + heading + ", best / median |");
        races.forEach(race -> table.append(" ")
                .append(race.size() < 1 << 20 ? Comparison.bytes(race.size()) : race.title())
                .append(" |"));
        table.append(" Most garbage, B |\n|---|").append("--:|".repeat(races.size() + 1));
        for (Contestant contestant : Contestant.values()) {
            StringBuilder cells = new StringBuilder();
            double garbage = -1;
            for (Race race : races) {
                Figures figures = requireNonNull(results.get(race)).get(contestant);
                cells.append(
                        figures == null
                                ? " |"
                                : String.format(Locale.ROOT, " %,.0f / %,.0f |", figures.best(), figures.median()));
                garbage = figures == null ? garbage : Math.max(garbage, figures.garbagePerOperation());
            }
            if (garbage >= 0) {
                table.append(String.format(Locale.ROOT, "%n| %s |%s %.2f |", contestant.title, cells, garbage));
            }
        }
        System.out.println(table);
    }
}
