package dev.verbena.bench.harness;

import static java.util.stream.Collectors.joining;

import dev.verbena.bench.harness.Result.RoundPair;
import java.io.PrintStream;
import java.util.Locale;

/// Prints figures as they come, in Markdown tables.
public final class Report {
    private static final String PAIRED = """
            | Row, ending in ours and the peer | Ratio | Each launch | Ours | Peer | Unit | Our garbage, B | Peer's, B |
            |---|--:|---|--:|--:|---|--:|--:|""";
    private static final String SINGLE = """
            | Row | Figure | Measured |
            |---|---|--:|""";

    private final PrintStream out;
    private String heading = "";

    public Report(PrintStream out) {
        this.out = out;
    }

    public void print(Result result) {
        Workload workload = result.row().workload();
        begin(PAIRED);
        out.printf(
                Locale.ROOT,
                "| %-46s | %s %s | %s | %7s | %7s | %s | %.2f | %.2f |%n",
                result.row().name(),
                workload.isLatency() ? "time" : "rate",
                number(result.ratio()),
                result.ratioOfEachLaunch().stream().map(Report::number).collect(joining(" ")),
                number(result.figure(RoundPair::ours)),
                number(result.figure(RoundPair::peer)),
                workload.unit(),
                result.garbage(RoundPair::ours),
                result.garbage(RoundPair::peer));
    }

    public void print(Row row, Row.Figure figure) {
        begin(SINGLE);
        out.println("| " + row.name() + " | " + figure.meaning() + " | " + number(figure.value()) + " |");
    }

    private void begin(String table) {
        if (!heading.equals(table)) {
            heading = table;
            out.println("\n" + table);
        }
    }

    private static String number(double value) {
        return String.format(Locale.ROOT, value >= 100 ? "%,.0f" : value >= 0.1 ? "%.2f" : "%.4f", value);
    }
}
