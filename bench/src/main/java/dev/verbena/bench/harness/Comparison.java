package dev.verbena.bench.harness;

import static java.util.Objects.requireNonNull;

import dev.verbena.bench.harness.Result.RoundPair;
import dev.verbena.ffi.Undo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/// Measures rows that have the same workload, with one launch of each program serving them all.
///
/// A virtual machine's speed jumps between levels, so a ratio is only ever taken between neighbouring rounds.
public final class Comparison {
    private Comparison() {}

    public static List<Result> measure(List<Row.Paired> rows, Options options) {
        List<Result> results =
                rows.stream().map(row -> new Result(row, new ArrayList<>())).toList();
        // Where a process's pages lie, and how its code was compiled, shift its speed for as long as it lives.
        for (int launch = 0; launch < options.launches(); launch++) {
            try (Undo running = new Undo()) {
                Map<Program, Supplier<Round>> turns = launch(rows, options, running);
                results.forEach(result -> result.launches().add(new ArrayList<>()));
                for (int round = 0; round < options.rounds(); round++) {
                    takeTurns(results, turns);
                }
            }
        }
        return results;
    }

    private static Map<Program, Supplier<Round>> launch(List<Row.Paired> rows, Options options, Undo running) {
        Workload workload = rows.getFirst().workload();
        Map<Program, Supplier<Round>> turns = new HashMap<>();
        rows.stream()
                .flatMap(row -> Stream.of(row.ours(), row.peer()))
                .distinct()
                .forEach(program -> {
                    RunningProgram launched = program.launcher().launch(workload, options);
                    running.add(launched::close);
                    WarmUp warmUp = new WarmUp(launched);
                    if (!warmUp.run(options.warmUpSeconds()) && options.warmUpSeconds() > 0) {
                        System.err.println(
                                workload.name() + "/" + program.name() + " was still compiling after its warm-up");
                    }
                    turns.put(program, () -> launched.run(warmUp.operationsPerRound()));
                });
        return turns;
    }

    /// Gives each row one more pair of rounds. One round of ours may serve the peers before and after it.
    private static void takeTurns(List<Result> results, Map<Program, Supplier<Round>> turns) {
        Map<Program, Round> latest = Map.of();
        for (Result result : results) {
            Row.Paired row = result.row();
            Round ours = latest.get(row.ours());
            Round peer = requireNonNull(turns.get(row.peer())).get();
            if (ours == null) {
                ours = requireNonNull(turns.get(row.ours())).get();
                latest = Map.of(row.ours(), ours);
            } else {
                latest = Map.of();
            }
            result.launches().getLast().add(new RoundPair(ours, peer));
        }
    }
}
