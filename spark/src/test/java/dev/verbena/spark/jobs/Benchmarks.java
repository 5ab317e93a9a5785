package dev.verbena.spark.jobs;

import dev.verbena.spark.jobs.Application.Account;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.StorageLevels;

/// The suites of `spark/bench`.
public final class Benchmarks {
    private static final double MIB = 1 << 20;
    private static final double GIB = 1 << 30;

    private final Application application;
    private final int count;

    /// Has the sides take turns at going first from row to row too.
    private int turns;

    /// Two runs, one of which came straight after the other.
    private record Pair(Account ours, Account plain) {}

    private Benchmarks(Application application, int count) {
        this.application = application;
        this.count = count;
    }

    public static void main(String[] arguments) throws Exception {
        try (Application application = new Application()) {
            application.awaitConnections();
            Benchmarks benchmarks = new Benchmarks(application, Integer.parseInt(arguments[1]));
            System.out.printf("%-50s %9s %9s %6s  %s%n", "", "Verbena", "Spark", "ratio", "quartiles");
            switch (arguments[0]) {
                case "shuffle" -> benchmarks.shuffles();
                case "cached" -> benchmarks.cached();
                case "scale" -> benchmarks.scale();
                default -> benchmarks.tpch();
            }
        }
    }

    private void shuffles() throws Exception {
        shuffle("1 MiB blocks", new Shuffle(16, 8, 1 << 20));
        shuffle("4 KiB blocks", new Shuffle(64, 64, 4 << 10));
    }

    private void shuffle(String name, Shuffle shuffle) throws Exception {
        List<Pair> pairs = measure(4, job(shuffle));
        print(name + ": network threads, s/GiB", pairs, run -> run.gain("cpu.") / 1e9 / (run.remoteBytes() / GIB));
        for (String threads : List.of("verbena-fetch", "verbena-serve", "verbena-files")) {
            double[] shares = pairs.stream()
                    .mapToDouble(pair -> 100.0 * pair.ours.gain("cpu." + threads) / pair.ours.gain("cpu."))
                    .toArray();
            System.out.printf(Locale.ROOT, "    %.0f%% in %s%n", quantile(shares, 0.5), threads);
        }
        print(name + ": fetch wait, ms", pairs, Account::fetchWaitMillis);
        print(name + ": executors' processor time, ms", pairs, run -> run.gain("process cpu") / 1e6);
        print(name + ": wall time, ms", pairs, Benchmarks::millis);
    }

    private void cached() throws Exception {
        for (int size : new int[] {4 << 10, 256 << 10, 4 << 20}) {
            Cache cache =
                    new Cache(application, StorageLevels.MEMORY_ONLY_SER, Math.min(128, (128 << 20) / size), size);
            print(
                    "cached blocks of " + (size >> 10) + " KiB: wall time, ms",
                    measure(8, timed(cache::fetchAll)),
                    Benchmarks::millis);
            cache.drop();
        }
    }

    private void scale() throws Exception {
        var _ = measure(1, job(new Shuffle(8, 8, 1 << 20)));
        scale("64 MiB, 8 maps, 8 reducers", new Shuffle(8, 8, 1 << 20));
        scale("64 MiB, 8 maps, 80 reducers", new Shuffle(8, 80, (1 << 20) / 10));
        scale("640 MiB, 8 maps, 80 reducers", new Shuffle(8, 80, 1 << 20));
    }

    private void scale(String name, Shuffle shuffle) throws Exception {
        List<Pair> pairs = measure(0, job(shuffle));
        print(name + ": wall time, ms", pairs, Benchmarks::millis);
        print(name + ": network, ms", pairs, run -> run.gain("cpu.") / 1e6);
        System.out.printf(
                Locale.ROOT,
                "    an executor has %.0f MiB allocated, and has touched %.0f%n",
                application.metric("memory.allocated") / MIB / 2,
                application.inEachExecutor(Footprint::sharedBytes).values().stream()
                                .max(Long::compare)
                                .orElseThrow()
                        / MIB);
    }

    private void tpch() throws Exception {
        Tpch tpch = new Tpch(application, Tpch.TINY);
        for (int number = 1; number <= Tpch.QUERIES; number++) {
            int query = number;
            // The first run compiles the query.
            tpch.query(query);
            print("TPC-H " + query + ": wall time, ms", measure(0, timed(() -> tpch.query(query))), Benchmarks::millis);
        }
    }

    /// Each run writes new files, as a real job does, so none finds them open or mapped. What it costs the plug-in
    /// to let go of them is added to the run.
    private Callable<Account> job(Shuffle shuffle) {
        long expected = shuffle.expected();
        return () -> {
            JavaPairRDD<Integer, byte[]> shuffled = shuffle.define(application.spark);
            Account run = timed(() -> Shuffle.verify(shuffled, expected)).call();
            Account removal = application.account(Footprint::spent, () -> {
                var _ = application.inEachExecutor(Footprint::keepFiles);
                Shuffle.remove(shuffled);
                Application.await("the files are let go", () -> application.metric("files.shared") == 0);
            });
            run.gains().merge("cpu.verbena-files", removal.gain("cpu.verbena-files"), Long::sum);
            return run;
        };
    }

    private Callable<Account> timed(Application.Work work) {
        return () -> application.account(Footprint::spent, work);
    }

    private List<Pair> measure(int warmUp, Callable<Account> work) throws Exception {
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < warmUp + count; i++) {
            boolean oursFirst = (i + turns) % 2 == 0;
            Account first = run(oursFirst, work);
            Account second = run(!oursFirst, work);
            pairs.add(oursFirst ? new Pair(first, second) : new Pair(second, first));
        }
        turns++;
        return pairs.subList(warmUp, pairs.size());
    }

    private Account run(boolean ours, Callable<Account> work) throws Exception {
        application.useVerbena(ours);
        Account account = work.call();
        if (ours ? account.gain("bytes.") < account.remoteBytes() : account.gain("bytes.") > 0) {
            throw new IllegalStateException("the wrong side fetched blocks: " + account.gains());
        }
        // Plain Spark has none of the plug-in's threads.
        account.gains().keySet().removeIf(name -> !ours && name.startsWith("cpu.verbena"));
        return account;
    }

    private static double millis(Account run) {
        return run.nanos() / 1e6;
    }

    private static void print(String name, List<Pair> pairs, ToDoubleFunction<Account> figure) {
        double[] ratios = pairs.stream()
                .mapToDouble(pair -> figure.applyAsDouble(pair.ours) / figure.applyAsDouble(pair.plain))
                .toArray();
        System.out.printf(
                Locale.ROOT,
                "%-50s %9.2f %9.2f %6.2f  %.2f to %.2f%n",
                name,
                quantile(pairs.stream().map(Pair::ours).mapToDouble(figure).toArray(), 0.5),
                quantile(pairs.stream().map(Pair::plain).mapToDouble(figure).toArray(), 0.5),
                quantile(ratios, 0.5),
                quantile(ratios, 0.25),
                quantile(ratios, 0.75));
    }

    private static double quantile(double[] values, double share) {
        Arrays.sort(values);
        double place = share * (values.length - 1);
        return (values[(int) Math.floor(place)] + values[(int) Math.ceil(place)]) / 2;
    }
}
