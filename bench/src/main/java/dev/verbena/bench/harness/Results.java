package dev.verbena.bench.harness;

import static java.util.Objects.requireNonNull;

import dev.verbena.bench.peers.Programs;
import dev.verbena.bench.suites.OfiSuite;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/// The results of some races, as tables.
public record Results(Map<Workload, Map<Programs, Figures>> results) {
    /// Compares bests for bare shared memory, whose speed jumps between two levels, and medians elsewhere.
    public record Target(String race, Programs ours, Programs theirs, double limit) {}

    /// Runs the races whose title has a match for the first argument, or all.
    public static Results of(List<Workload> races, OfiSuite.Effort effort, String[] arguments) {
        Pattern wanted = Pattern.compile(arguments.length == 0 ? "" : arguments[0]);
        Map<Workload, Map<Programs, Figures>> results = new LinkedHashMap<>();
        races.stream()
                .filter(race -> wanted.matcher(race.title()).find())
                .forEach(race -> results.put(race, race.run(effort)));
        return new Results(results);
    }

    public void printTargets(List<Target> targets) {
        System.out.println("\n| Workload | Ours | Beside | Ratio | Target |\n|---|---|---|--:|---|");
        results.forEach((race, figures) -> targets.stream()
                .filter(target -> target.race().equals(race.title()))
                .forEach(target -> {
                    Figures ours = requireNonNull(figures.get(target.ours()));
                    Figures theirs = requireNonNull(figures.get(target.theirs()));
                    double ratio = target.ours() == Programs.SHM || target.ours() == Programs.SHM_CROWDED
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

    public void printTable(String heading, String modes, boolean withGarbage) {
        List<Workload> races = results.keySet().stream()
                .filter(race -> race.mode().matches(modes))
                .toList();
        StringBuilder table = new StringBuilder("\n| " + heading + ", best / median |");
        races.forEach(race -> table.append(" ")
                .append(race.size() < 1 << 20 ? OfiSuite.bytes(race.size()) : race.title())
                .append(" |"));
        table.append(withGarbage ? " Most garbage, B |" : "")
                .append("\n|---|")
                .append("--:|".repeat(races.size() + (withGarbage ? 1 : 0)));
        for (Programs contestant : Programs.values()) {
            StringBuilder cells = new StringBuilder();
            double garbage = -1;
            for (Workload race : races) {
                Figures figures = requireNonNull(results.get(race)).get(contestant);
                cells.append(
                        figures == null
                                ? " |"
                                : String.format(Locale.ROOT, " %,.0f / %,.0f |", figures.best(), figures.median()));
                garbage = figures == null ? garbage : Math.max(garbage, figures.garbagePerOperation());
            }
            if (garbage >= 0) {
                table.append("\n| " + contestant.title + " |" + cells);
                table.append(withGarbage ? String.format(Locale.ROOT, " %.2f |", garbage) : "");
            }
        }
        System.out.println(table);
    }
}
