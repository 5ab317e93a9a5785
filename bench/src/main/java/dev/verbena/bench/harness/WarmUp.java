package dev.verbena.bench.harness;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/// Runs a program until its compilers have finished, and finds how many operations fill a round.
final class WarmUp {
    private static final long ROUND_NANOS = 20_000_000;

    /// Short rounds show the compiler how a round ends before it compiles the loop, which would otherwise be thrown
    /// away.
    private static final long SHORT_ROUND_NANOS = 2_000_000;

    private static final int SHORT_ROUNDS = 20;
    private static final int LEAST_OPERATIONS = 16;

    /// HotSpot optimises a method after 5,000 to 15,000 calls.
    private static final long HOT_OPERATIONS = 20_000;

    /// A program is warm when its compilers work for no more than this in so many rounds.
    private static final long QUIET_MILLIS = 6;

    private static final int QUIET_ROUNDS = 10;

    private final RunningProgram program;
    private final List<Round> rounds = new ArrayList<>();
    private long operations;

    WarmUp(RunningProgram program) {
        this.program = program;
    }

    /// Returns false if the time ran out first.
    boolean run(int mostSeconds) {
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(mostSeconds);
        do {
            long length = rounds.size() < SHORT_ROUNDS ? SHORT_ROUND_NANOS : ROUND_NANOS;
            rounds.add(program.run(rounds.isEmpty() ? LEAST_OPERATIONS : operationsIn(length)));
            operations += rounds.getLast().operations();
        } while (!isWarm() && System.nanoTime() - end < 0);
        return isWarm();
    }

    long operationsPerRound() {
        return operationsIn(ROUND_NANOS);
    }

    private boolean isWarm() {
        if (rounds.size() <= SHORT_ROUNDS) {
            return false;
        }
        long compiled = rounds.getLast().compilerMillis();
        // A program in C has no compiler to wait for.
        return compiled == 0
                || (rounds.size() > SHORT_ROUNDS + QUIET_ROUNDS
                        && operations >= HOT_OPERATIONS
                        && compiled
                                        - rounds.get(rounds.size() - 1 - QUIET_ROUNDS)
                                                .compilerMillis()
                                <= QUIET_MILLIS);
    }

    /// Goes by the median of the last three rounds, since any one may have been interrupted.
    private long operationsIn(long nanos) {
        double[] rates = rounds.subList(Math.max(0, rounds.size() - 3), rounds.size()).stream()
                .mapToDouble(round -> (double) round.operations() / (double) round.nanos())
                .sorted()
                .toArray();
        return Math.max(LEAST_OPERATIONS, Math.round(rates[rates.length / 2] * (double) nanos));
    }
}
