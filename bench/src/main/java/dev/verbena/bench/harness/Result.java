package dev.verbena.bench.harness;

import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/// The rounds of one row, launch by launch, and the figures that follow from them.
public record Result(Row.Paired row, List<List<RoundPair>> launches) {
    /// Two rounds, one of which came straight after the other.
    public record RoundPair(Round ours, Round peer) {}

    /// Returns the median over all launches of our figure divided by the peer's.
    public double ratio() {
        return median(all(), this::ratioOf);
    }

    List<Double> ratioOfEachLaunch() {
        return launches.stream().map(pairs -> median(pairs, this::ratioOf)).toList();
    }

    double figure(Function<RoundPair, Round> side) {
        return median(all(), pair -> row.workload().figure(side.apply(pair)));
    }

    /// Returns the bytes of garbage for each operation.
    double garbage(Function<RoundPair, Round> side) {
        List<Round> rounds = all().stream().map(side).toList();
        return rounds.stream().mapToDouble(Round::garbage).sum()
                / rounds.stream().mapToDouble(Round::operations).sum();
    }

    private double ratioOf(RoundPair pair) {
        return row.workload().figure(pair.ours()) / row.workload().figure(pair.peer());
    }

    private List<RoundPair> all() {
        return launches.stream().flatMap(List::stream).toList();
    }

    private static double median(List<RoundPair> pairs, ToDoubleFunction<RoundPair> value) {
        double[] sorted = pairs.stream().mapToDouble(value).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
