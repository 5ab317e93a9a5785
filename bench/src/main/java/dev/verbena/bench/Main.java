package dev.verbena.bench;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.verbena.bench.harness.Comparison;
import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.Plot;
import dev.verbena.bench.harness.Report;
import dev.verbena.bench.harness.Result;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.suites.AgentSuite;
import dev.verbena.bench.suites.BlockingSuite;
import dev.verbena.bench.suites.CopySuite;
import dev.verbena.bench.suites.FootprintSuite;
import dev.verbena.bench.suites.GpuSuite;
import dev.verbena.bench.suites.MemorySuite;
import dev.verbena.bench.suites.MessageSuite;
import dev.verbena.bench.suites.NettySuite;
import dev.verbena.bench.suites.OfiSuite;
import dev.verbena.bench.suites.WindowSuite;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;

/// Measures the rows that the command line picks. The header of `bench/run` describes it.
public final class Main {
    /// The selectors that `headline` stands for.
    private static final List<String> HEADLINE = List.of(
            "core/pingpong/shm",
            "core/stream/shm",
            "core/batch",
            "netty/pingpong/shm",
            "netty/busy",
            "grpc/pingpong/shm",
            "ofi/stream/c",
            "window");

    private Main() {}

    public static void main(String[] arguments) throws IOException {
        Options options;
        List<Row> rows;
        try {
            options = parse(arguments);
            rows = options.select(rows(options));
        } catch (IllegalArgumentException e) {
            System.err.println("bench/run: " + e.getMessage() + "; see --help and --list");
            System.exit(2);
            return;
        }
        if (options.isListing()) {
            rows.forEach(row -> System.out.println(row.name()));
        } else {
            measure(rows, options);
        }
    }

    static Options parse(String... arguments) {
        return new Options(Stream.of(arguments)
                .flatMap(word -> word.equals("headline") ? HEADLINE.stream() : Stream.of(word))
                .toArray(String[]::new));
    }

    static List<Row> rows(Options options) {
        Row post = new Row.Standalone("post", () -> {
            System.setProperty("launches", String.valueOf(options.launches()));
            PostCost.main(new String[0]);
        });
        return Stream.of(
                        MessageSuite.rows(),
                        BlockingSuite.rows(),
                        NettySuite.rows(),
                        AgentSuite.rows(),
                        OfiSuite.rows(),
                        WindowSuite.rows(),
                        MemorySuite.rows(),
                        FootprintSuite.rows(),
                        options.hasGpu() ? GpuSuite.rows() : List.<Row>of(),
                        CopySuite.rows(),
                        List.of(post))
                .flatMap(List::stream)
                .toList();
    }

    private static void measure(List<Row> rows, Options options) throws IOException {
        Report report = new Report(System.out);
        List<Result> results = new ArrayList<>();
        var byWorkload = rows.stream()
                .filter(Row.Paired.class::isInstance)
                .map(Row.Paired.class::cast)
                .collect(groupingBy(Row.Paired::workload, LinkedHashMap::new, toList()));
        for (List<Row.Paired> group : byWorkload.values()) {
            List<Result> measured = Comparison.measure(group, options);
            measured.forEach(report::print);
            results.addAll(measured);
        }
        if (options.isPlotting()) {
            new Plot(results, MessageSuite.NAME, Mode.PINGPONG)
                    .write(Lab.root().resolve("docs/latency.svg"), "Half a round trip, ns (median round)");
            new Plot(results, MessageSuite.NAME, Mode.STREAM)
                    .write(Lab.root().resolve("docs/bandwidth.svg"), "Stream of messages, MB/s (median round)");
        }
        for (Row row : rows) {
            if (row instanceof Row.Single single) {
                single.measurement().take(options).forEach(figure -> report.print(row, figure));
            } else if (row instanceof Row.Standalone standalone) {
                standalone.benchmark().run();
            }
        }
    }
}
