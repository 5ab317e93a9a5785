package dev.verbena.bench.harness;

import dev.verbena.bench.harness.Result.RoundPair;
import dev.verbena.lab.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/// Has gnuplot draw each program's median figure against the message size.
public final class Plot {
    private final Map<String, Map<Integer, Double>> lines = new TreeMap<>();

    /// Takes the results of one suite and mode. A program that was measured at one size only is left out.
    public Plot(List<Result> results, String suite, Mode mode) {
        for (Result result : results) {
            Workload workload = result.row().workload();
            if (workload.suite().equals(suite) && workload.mode() == mode) {
                add(result.row().ours(), workload, result.figure(RoundPair::ours));
                add(result.row().peer(), workload, result.figure(RoundPair::peer));
            }
        }
        lines.values().removeIf(points -> points.size() < 2);
    }

    /// Writes an SVG file, unless there is nothing to draw.
    public void write(Path file, String title) throws IOException {
        if (lines.isEmpty()) {
            return;
        }
        List<String> script = new ArrayList<>(List.of(
                "set terminal svg size 760,420 font 'sans-serif,13' background 'white'",
                "set output '" + file + "'",
                "set title '" + title + "'; set logscale xy; set grid; set key outside; set xrange [6:90000]",
                "set xtics ('8 B' 8, '256 B' 256, '4 KiB' 4096, '64 KiB' 65536)",
                lines.keySet().stream().map(Plot::style).collect(Collectors.joining(", ", "plot ", ""))));
        for (Map<Integer, Double> points : lines.values()) {
            points.forEach((size, figure) -> script.add(size + " " + figure));
            script.add("e");
        }
        Path commands = Files.write(Files.createTempFile("verbena", ".gnuplot"), script);
        try {
            Child.run(List.of("gnuplot", commands.toString())).successfully();
        } finally {
            Files.delete(commands);
        }
    }

    private void add(Program program, Workload workload, double figure) {
        // One axis needs one unit, so message rates become MB/s.
        double scaled = workload.unit().equals("M/s") ? figure * workload.size() : figure;
        lines.computeIfAbsent(program.title(), _ -> new TreeMap<>()).putIfAbsent(workload.size(), scaled);
    }

    private static String style(String title) {
        return "'-' with linespoints linewidth " + (title.startsWith("Verbena") ? 4 : 1) + " title '" + title + "'";
    }
}
