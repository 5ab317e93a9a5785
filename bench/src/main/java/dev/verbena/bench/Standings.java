package dev.verbena.bench;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/// The results of some races, as tables.
record Standings(Map<Race, Map<Contestant, Figures>> results) {
    /// Compares bests for bare shared memory, whose speed jumps between two levels, and medians elsewhere.
    record Target(String race, Contestant ours, Contestant theirs, double limit) {}

    /// Runs the races whose title has a match for the first argument, or all.
    static Standings of(List<Race> races, Comparison.Effort effort, String[] arguments) {
        Pattern wanted = Pattern.compile(arguments.length == 0 ? "" : arguments[0]);
        Map<Race, Map<Contestant, Figures>> results = new LinkedHashMap<>();
        races.stream()
                .filter(race -> wanted.matcher(race.title()).find())
                .forEach(race -> results.put(race, race.run(effort)));
        return new Standings(results);
    }

    void printTargets(List<Target> targets) {
        System.out.println("\n| Race | Ours | Beside | Ratio | Target |\n|---|---|---|--:|---|");
        results.forEach((race, figures) -> targets.stream()
                .filter(target -> target.race().equals(race.title()))
                .forEach(target -> {
                    Figures ours = requireNonNull(figures.get(target.ours()));
                    Figures theirs = requireNonNull(figures.get(target.theirs()));
                    double ratio = target.ours() == Contestant.SHM || target.ours() == Contestant.SHM_CROWDED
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

    void printTable(String heading, String modes, boolean withGarbage) {
        List<Race> races = results.keySet().stream()
                .filter(race -> race.mode().matches(modes))
                .toList();
        StringBuilder table = new StringBuilder("\n| " + heading + ", best / median |");
        races.forEach(race -> table.append(" ")
                .append(race.size() < 1 << 20 ? Comparison.bytes(race.size()) : race.title())
                .append(" |"));
        table.append(withGarbage ? " Most garbage, B |" : "")
                .append("\n|---|")
                .append("--:|".repeat(races.size() + (withGarbage ? 1 : 0)));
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
                table.append("\n| " + contestant.title + " |" + cells);
                table.append(withGarbage ? String.format(Locale.ROOT, " %.2f |", garbage) : "");
            }
        }
        System.out.println(table);
    }
}
