package dev.verbena.bench;

import static java.util.Objects.requireNonNull;

import dev.verbena.lab.Child;
import dev.verbena.lab.Gcc;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Model;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Measures the processor time of a post and a poll beside C on the ConnectX model, and prints a Markdown table.
public final class PostCost {
    /// One round, in ns and bytes for each request.
    record Cost(double post, double poll, double garbage) {
        double both() {
            return post + poll;
        }
    }

    record Effort(int launches, int rounds, int warmUpBursts, Duration turn) {}

    /// A row of the table, with the row that it is compared with.
    private record Program(String title, String peer, List<String> command) {}

    private static final String WRITE = "C, `ibv_post_send`";
    private static final String COPY = "C, `mlx5dv_wr_memcpy`";

    private PostCost() {}

    /// Takes a pattern that picks rows by their titles, or nothing for all.
    public static void main(String[] arguments) {
        Pattern wanted = Pattern.compile(arguments.length == 0 ? "" : arguments[0]);
        List<Program> programs = programs(Lab.root().resolve("bench/target")).stream()
                .filter(program -> program.title().equals(program.peer())
                        || wanted.matcher(program.title()).find())
                .toList();
        Map<String, List<Cost>> costs =
                measure(programs, new Effort(Integer.getInteger("launches", 3), 40, 2000, Duration.ofMillis(20)));
        System.out.printf(
                "%n| On the model | Post, ns | Poll, ns | Time over C's | Middle half of rounds | Garbage, B |%n|---|--:|--:|--:|--:|--:|%n");
        for (Program program : programs) {
            print(
                    program.title(),
                    requireNonNull(costs.get(program.title())),
                    requireNonNull(costs.get(program.peer())));
        }
    }

    static Map<String, List<Cost>> measure(Path folder, Effort effort) {
        return measure(programs(folder), effort);
    }

    private static List<Program> programs(Path folder) {
        String c = folder.resolve("post_cost").toString();
        Gcc.run("-O3", "-o", c, Lab.root().resolve("bench/src/main/c/post_cost.c"), "-libverbs", "-lmlx5")
                .successfully();
        Jvm plain = new Jvm();
        Jvm calling = new Jvm().property("verbena.mlx5.barrier", "call");
        return List.of(
                new Program(WRITE, WRITE, List.of(c, "write")),
                new Program(
                        "The same with libmlx5's locks off",
                        WRITE,
                        List.of("env", "MLX5_SINGLE_THREADED=1", c, "write")),
                new Program("Verbs API, prepared", WRITE, plain.command(PostPlayer.class, "verbs", "prepared")),
                new Program("Verbs API, batch of one", WRITE, plain.command(PostPlayer.class, "verbs", "batch")),
                new Program("Direct path, prepared", WRITE, plain.command(PostPlayer.class, "direct", "prepared")),
                new Program(
                        "The same with the barrier as a call",
                        WRITE,
                        calling.command(PostPlayer.class, "direct", "prepared")),
                new Program("Direct path, batch of one", WRITE, plain.command(PostPlayer.class, "direct", "batch")),
                new Program(COPY, COPY, List.of(c, "copy")),
                new Program("`DmaEngine.copy`", COPY, plain.command(PostPlayer.class, "direct", "copy")));
    }

    /// Returns each program's rounds, in order. In a round every program has one turn.
    private static Map<String, List<Cost>> measure(List<Program> programs, Effort effort) {
        Map<String, List<Cost>> rounds = new HashMap<>();
        for (int launch = 0; launch < effort.launches(); launch++) {
            Map<String, Child> running = new LinkedHashMap<>();
            try (Model model = new Model("ib")) {
                for (Program program : programs) {
                    running.put(program.title(), Child.start(model.inside(onOneCore(program.command()))));
                }
                running.values().forEach(program -> run(program, effort.warmUpBursts()));
                int bursts = burstsIn(effort.turn(), requireNonNull(running.get(WRITE)));
                for (int round = 0; round < effort.rounds(); round++) {
                    running.forEach((name, program) ->
                            rounds.computeIfAbsent(name, _ -> new ArrayList<>()).add(run(program, bursts)));
                }
            } finally {
                running.values().forEach(Child::close);
            }
        }
        return rounds;
    }

    /// Most of a turn is the model's work, which is the same for every program.
    private static int burstsIn(Duration turn, Child program) {
        int trial = 32;
        long start = System.nanoTime();
        run(program, trial);
        return (int) Math.max(1, trial * turn.toNanos() / (System.nanoTime() - start));
    }

    /// Virtual cores differ in speed from moment to moment, so all programs take turns on the same one.
    private static List<String> onOneCore(List<String> command) {
        return Stream.concat(Stream.of("taskset", "-c", "0"), command.stream()).toList();
    }

    private static Cost run(Child program, int bursts) {
        program.writeLine(String.valueOf(bursts));
        double[] totals = Stream.of(program.readLine().split(" ", -1))
                .mapToDouble(total -> Double.parseDouble(total) / bursts / PostPlayer.BURST)
                .toArray();
        return new Cost(totals[0], totals[1], totals[2]);
    }

    private static double median(List<Cost> rounds, ToDoubleFunction<Cost> part) {
        return rounds.stream().mapToDouble(part).sorted().toArray()[rounds.size() / 2];
    }

    private static void print(String title, List<Cost> own, List<Cost> peer) {
        double[] ratios = IntStream.range(0, own.size())
                .mapToDouble(round -> own.get(round).both() / peer.get(round).both())
                .sorted()
                .toArray();
        System.out.println(String.format(
                Locale.ROOT,
                "| %s | %.1f | %.1f | %.2f | %.2f to %.2f | %.2f |",
                title,
                median(own, Cost::post),
                median(own, Cost::poll),
                ratios[ratios.length / 2],
                ratios[ratios.length / 4],
                ratios[ratios.length * 3 / 4],
                own.stream().mapToDouble(Cost::garbage).average().orElseThrow()));
    }
}
