package dev.verbena.bench;

import static java.util.Objects.requireNonNull;

import dev.verbena.lab.Child;
import dev.verbena.lab.Gcc;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Model;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/// Measures the processor time of a post and a poll beside C on the ConnectX model, and prints a Markdown table.
public final class PostCost {
    /// One round, in ns and bytes for each request.
    record Cost(double post, double poll, double garbage) {
        double both() {
            return post + poll;
        }
    }

    record Effort(int launches, int rounds, int warmUpBursts) {}

    private static final int BURSTS_PER_ROUND = 8;

    private PostCost() {}

    public static void main(String[] arguments) {
        Map<String, List<Cost>> costs =
                measure(Lab.root().resolve("bench/target"), new Effort(Integer.getInteger("launches", 3), 40, 2000));
        System.out.printf(
                "%n| On the model | Post, best / median, ns | Poll, best / median, ns | Ratio of bests | Ratio of medians | Target | Garbage, B |%n|---|--:|--:|--:|--:|---|--:|%n");
        print(costs, "C, `ibv_post_send`", "C write", "C write", Cost::both, 0);
        print(costs, "The same with libmlx5's locks off", "C write, no locks", "C write", Cost::both, 0);
        print(costs, "Verbs API", "verbs", "C write", Cost::both, 1.2);
        print(costs, "Direct path", "direct", "C write", Cost::both, 0.7);
        print(costs, "Direct path, with the barrier as a call", "direct, called barrier", "C write", Cost::both, 0);
        print(costs, "C, `mlx5dv_wr_memcpy`", "C copy", "C copy", Cost::post, 0);
        print(costs, "`DmaEngine.copy`; the ratio is of the posts", "copy", "C copy", Cost::post, 1);
    }

    static Map<String, List<Cost>> measure(Path folder, Effort effort) {
        String c = folder.resolve("post_cost").toString();
        Gcc.run("-O3", "-o", c, Lab.root().resolve("bench/src/main/c/post_cost.c"), "-libverbs", "-lmlx5")
                .successfully();
        Map<String, List<String>> programs = Map.of(
                "C write", List.of(c, "write"),
                "C write, no locks", List.of("env", "MLX5_SINGLE_THREADED=1", c, "write"),
                "C copy", List.of(c, "copy"),
                "verbs", new Jvm().command(PostPlayer.class, "verbs"),
                "direct", new Jvm().command(PostPlayer.class, "direct"),
                "direct, called barrier",
                        new Jvm().property("verbena.mlx5.barrier", "call").command(PostPlayer.class, "direct"),
                "copy", new Jvm().command(PostPlayer.class, "copy"));
        Map<String, List<Cost>> rounds = new HashMap<>();
        for (int launch = 0; launch < effort.launches(); launch++) {
            Map<String, Child> running = new TreeMap<>();
            try (Model model = new Model("ib")) {
                programs.forEach((name, command) -> running.put(name, Child.start(model.inside(onOneCore(command)))));
                running.forEach((name, program) -> run(program, name.startsWith("C ") ? 1 : effort.warmUpBursts()));
                for (int round = 0; round < effort.rounds(); round++) {
                    running.forEach((name, program) ->
                            rounds.computeIfAbsent(name, _ -> new ArrayList<>()).add(run(program, BURSTS_PER_ROUND)));
                }
            } finally {
                running.values().forEach(Child::close);
            }
        }
        return rounds;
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

    private static double rank(List<Cost> rounds, ToDoubleFunction<Cost> part, boolean best) {
        return rounds.stream().mapToDouble(part).sorted().toArray()[best ? 0 : rounds.size() / 2];
    }

    private static void print(
            Map<String, List<Cost>> costs,
            String title,
            String name,
            String peer,
            ToDoubleFunction<Cost> compared,
            double target) {
        List<Cost> own = requireNonNull(costs.get(name));
        List<Cost> c = requireNonNull(costs.get(peer));
        double ratio = rank(own, compared, false) / rank(c, compared, false);
        System.out.println(String.format(
                Locale.ROOT,
                "| %s | %.0f / %.0f | %.0f / %.0f | %.2f | %.2f | %s | %.2f |",
                title,
                rank(own, Cost::post, true),
                rank(own, Cost::post, false),
                rank(own, Cost::poll, true),
                rank(own, Cost::poll, false),
                rank(own, compared, true) / rank(c, compared, true),
                ratio,
                target == 0 ? "" : "<= " + target + (ratio <= target ? "" : ", **missed**"),
                own.stream().mapToDouble(Cost::garbage).average().orElseThrow()));
    }
}
