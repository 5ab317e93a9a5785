package dev.verbena.bench;

import java.util.List;
import java.util.function.DoubleUnaryOperator;

/// One program's result on one row.
record Figures(double best, double median, long garbage, long operations) {
    /// @param unit turns nanoseconds for each operation into what the row shows
    static Figures of(List<Runner.Round> rounds, DoubleUnaryOperator unit) {
        double[] figures = rounds.stream()
                .mapToDouble(round -> (double) round.nanos() / (double) round.operations())
                .sorted()
                .map(unit)
                .toArray();
        return new Figures(
                figures[0],
                figures[figures.length / 2],
                rounds.stream().mapToLong(Runner.Round::garbage).sum(),
                rounds.stream().mapToLong(Runner.Round::operations).sum());
    }

    double garbagePerOperation() {
        return (double) garbage / (double) operations;
    }
}
