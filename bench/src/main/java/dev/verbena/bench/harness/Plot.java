package dev.verbena.bench.harness;

import dev.verbena.bench.peers.Programs;
import dev.verbena.lab.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/// Has gnuplot draw each contestant's best figure against the message size.
public final class Plot {
    private Plot() {}

    public static void write(Path file, String title, Map<Workload, Map<Programs, Figures>> results, String mode)
            throws IOException {
        Map<Programs, List<String>> points = new TreeMap<>();
        results.forEach((race, figures) -> figures.forEach((contestant, figure) -> {
            if (race.mode().equals(mode)) {
                points.computeIfAbsent(contestant, _ -> new ArrayList<>()).add(race.size() + " " + figure.best());
            }
        }));
        points.values().removeIf(line -> line.size() < 2);
        List<String> script = new ArrayList<>(List.of(
                "set terminal svg size 760,420 font 'sans-serif,13' background 'white'",
                "set output '" + file + "'",
                "set title '" + title + "'; set logscale xy; set grid; set key outside; set xrange [6:90000]",
                "set xtics ('8 B' 8, '256 B' 256, '4 KiB' 4096, '64 KiB' 65536)"));
        script.add("plot "
                + String.join(", ", points.keySet().stream().map(Plot::line).toList()));
        points.values().forEach(line -> script.add(String.join("\n", line) + "\ne"));
        Path commands = Files.write(Files.createTempFile("verbena", ".gnuplot"), script);
        try {
            Child.run(List.of("gnuplot", commands.toString())).successfully();
        } finally {
            Files.delete(commands);
        }
    }

    private static String line(Programs contestant) {
        int width = contestant.title.startsWith("Verbena") ? 4 : 1;
        return "'-' with linespoints linewidth " + width + " title '" + contestant.title.replace("`", "") + "'";
    }
}
