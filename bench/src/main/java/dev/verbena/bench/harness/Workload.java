package dev.verbena.bench.harness;

import dev.verbena.bench.peers.Programs;
import dev.verbena.bench.suites.OfiSuite;
import dev.verbena.ffi.Undo;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/// One workload, which its contestants run in turns.
public record Workload(String mode, int size, List<Programs> contestants) {
    private static final long ROUND_NANOS = 20_000_000;

    boolean isLatency() {
        return mode.equals("send");
    }

    String title() {
        return (isLatency() ? "ping-pong" : mode) + ", " + OfiSuite.bytes(size);
    }

    /// Returns half a round trip in ns, or else MB/s.
    public Map<Programs, Figures> run(OfiSuite.Effort effort) {
        Map<Programs, List<RunningProgram.Round>> rounds = new EnumMap<>(Programs.class);
        for (int launch = 0; launch < effort.launches(); launch++) {
            try (Undo running = new Undo()) {
                List<Runnable> turns = new ArrayList<>();
                for (Programs contestant : contestants) {
                    RunningProgram runner = contestant.launch(mode, size);
                    running.add(runner::close);
                    long operations = warmUp(runner, contestant.isJava() ? effort : new OfiSuite.Effort(1, 0, 0, 0));
                    List<RunningProgram.Round> results = rounds.computeIfAbsent(contestant, _ -> new ArrayList<>());
                    turns.add(() -> results.add(runner.run(operations)));
                }
                for (int round = 0; round < effort.rounds(); round++) {
                    turns.forEach(Runnable::run);
                }
            }
        }
        Map<Programs, Figures> figures = new EnumMap<>(Programs.class);
        rounds.forEach((contestant, results) ->
                figures.put(contestant, Figures.of(results, nanos -> isLatency() ? nanos / 2 : 1000.0 * size / nanos)));
        return figures;
    }

    /// Returns how many operations fill a round.
    private static long warmUp(RunningProgram runner, OfiSuite.Effort effort) {
        long operations = 100;
        for (long spent = 0, done = 0, rounds = 0;
                rounds < 2 || spent < effort.warmUpNanos() || done < effort.warmUpOperations();
                rounds++) {
            long took = runner.run(operations).nanos();
            spent += took;
            done += operations;
            operations = Math.max(16, operations * ROUND_NANOS / took);
        }
        return operations;
    }
}
