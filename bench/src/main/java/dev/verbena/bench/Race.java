package dev.verbena.bench;

import dev.verbena.ffi.Undo;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/// One workload, which its contestants run in turns.
record Race(String mode, int size, List<Contestant> contestants) {
    private static final long ROUND_NANOS = 20_000_000;

    boolean isLatency() {
        return mode.equals("send");
    }

    String title() {
        return (isLatency() ? "ping-pong" : mode) + ", " + Comparison.bytes(size);
    }

    /// Returns half a round trip in ns, or else MB/s.
    Map<Contestant, Figures> run(Comparison.Effort effort) {
        Map<Contestant, List<Runner.Round>> rounds = new EnumMap<>(Contestant.class);
        for (int launch = 0; launch < effort.launches(); launch++) {
            try (Undo running = new Undo()) {
                List<Runnable> turns = new ArrayList<>();
                for (Contestant contestant : contestants) {
                    Runner runner = contestant.launch(mode, size);
                    running.add(runner::close);
                    long operations = warmUp(runner, contestant.isJava() ? effort : new Comparison.Effort(1, 0, 0, 0));
                    List<Runner.Round> results = rounds.computeIfAbsent(contestant, _ -> new ArrayList<>());
                    turns.add(() -> results.add(runner.run(operations)));
                }
                for (int round = 0; round < effort.rounds(); round++) {
                    turns.forEach(Runnable::run);
                }
            }
        }
        Map<Contestant, Figures> figures = new EnumMap<>(Contestant.class);
        rounds.forEach((contestant, results) ->
                figures.put(contestant, Figures.of(results, nanos -> isLatency() ? nanos / 2 : 1000.0 * size / nanos)));
        return figures;
    }

    /// Returns how many operations fill a round.
    private static long warmUp(Runner runner, Comparison.Effort effort) {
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
