package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.ProcessPair;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.harness.Row.Figure;
import dev.verbena.bench.peers.Programs;
import dev.verbena.bench.peers.WindowProbe;
import dev.verbena.lab.Child;
import dev.verbena.lab.Model;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/// Counts that decide speed and cost on an adapter. `verbs` runs on the ConnectX model, where times mean nothing.
public final class WindowSuite {
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private WindowSuite() {}

    public static List<Row> rows() {
        List<Row> rows = new ArrayList<>();
        String[] inFlight = {"8 B messages accepted while the receiver does not poll", "Those of them that were sent"};
        for (String transport : List.of("verbs", "ofi:tcp")) {
            rows.add(row("in-flight", transport, transport, 1, inFlight));
            rows.add(row("in-flight", transport + "-crowded", transport, Programs.CROWD, inFlight));
        }
        rows.add(row("work-entries", "verbs", "verbs", 1, "Both ends' work entries for each 8 B message of a stream"));
        rows.add(row("pinned", "verbs", "verbs", Programs.CROWD, "Pinned at each end of 1,000 idle connections, MB"));
        return rows;
    }

    private static Row row(String count, String name, String transport, int connections, String... meanings) {
        return new Row.Single("window/" + count + "/" + name, options -> {
            String[] figures = probe(options, count, transport, connections).split(" ", -1);
            return IntStream.range(0, meanings.length)
                    .mapToObj(i -> new Figure(meanings[i], Double.parseDouble(figures[i])))
                    .toList();
        });
    }

    private static String probe(Options options, String count, String transport, int connections) throws IOException {
        List<String> command = Programs.ourCommand(options, WindowProbe.class, count, transport, connections);
        if (!transport.equals("verbs")) {
            return answer(command);
        }
        Path log = Files.createTempFile("verbena", ".log");
        try (Model model = new Model("roce").with("MLX5SIM_LOG", log)) {
            return answer(model.inside(command));
        } finally {
            Files.delete(log);
        }
    }

    static String answer(List<String> command) {
        try (Child probe = Child.start(command)) {
            return probe.finish(PATIENCE)
                    .successfully()
                    .lines()
                    .filter(line -> line.startsWith(ProcessPair.PREFIX))
                    .findFirst()
                    .orElseThrow()
                    .substring(ProcessPair.PREFIX.length());
        }
    }
}
