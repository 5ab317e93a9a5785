package dev.verbena.bench.harness;

import java.util.List;
import java.util.function.DoubleUnaryOperator;

/// One program's result on one row.
public record Figures(double best, double median, long garbage, long operations) {
    /// Summarises some rounds.
    ///
    /// @param unit turns nanoseconds for each operation into what the row shows
    public static Figures of(List<RunningProgram.Round> rounds, DoubleUnaryOperator unit) {
        double[] figures = rounds.stream()
                .mapToDouble(round -> (double) round.nanos() / (double) round.operations())
                .sorted()
                .map(unit)
                .toArray();
        return new Figures(
                figures[0],
                figures[figures.length / 2],
                rounds.stream().mapToLong(RunningProgram.Round::garbage).sum(),
                rounds.stream().mapToLong(RunningProgram.Round::operations).sum());
    }

    public double garbagePerOperation() {
        return (double) garbage / (double) operations;
    }
}
