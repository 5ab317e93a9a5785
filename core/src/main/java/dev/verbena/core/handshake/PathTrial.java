package dev.verbena.core.handshake;

import dev.verbena.Lane;
import dev.verbena.core.path.PathPlan;
import dev.verbena.core.path.PathPlan.Need;
import dev.verbena.spi.Port;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// A client's attempts at one transport, and what it makes of them.
final class PathTrial {
    /// An attempt, and the pair of ports that it joins.
    static final class Path {
        final Attempt attempt;
        final PathPlan.Pair pair;
        boolean begun;

        private Path(Attempt attempt, PathPlan.Pair pair) {
            this.attempt = attempt;
            this.pair = pair;
        }
    }

    final Selection.Candidate candidate;
    final List<Path> paths = new ArrayList<>();

    /// Null if the server is not told which port to use.
    final @Nullable PathPlan plan;

    PathTrial(Selection.Candidate candidate, Set<Lane.Role> roles, @Nullable Port port) {
        this.candidate = candidate;
        plan = null;
        paths.add(new Path(new Attempt(candidate, port, roles), new PathPlan.Pair(0, 0, Need.ESSENTIAL)));
    }

    PathTrial(Selection.Candidate candidate, Set<Lane.Role> roles, PathPlan plan) {
        this.candidate = candidate;
        this.plan = plan;
        for (PathPlan.Pair pair : plan.pairs()) {
            paths.add(new Path(new Attempt(candidate, plan.own.ports().get(pair.own()), roles), pair));
        }
    }

    boolean anyWorks() {
        return paths.stream().anyMatch(path -> path.attempt.works());
    }

    boolean hasFailed() {
        return paths.stream().allMatch(path -> path.attempt.failure != null);
    }

    /// Returns whether a path is still worth waiting for, though another may work.
    boolean awaits(Need least) {
        return paths.stream()
                .anyMatch(path -> path.attempt.isPending() && path.pair.need().compareTo(least) <= 0);
    }

    /// Returns the attempts to use, each with its uses. At least one works.
    Map<Attempt, Integer> uses() {
        List<Path> working = paths.stream().filter(path -> path.attempt.works()).toList();
        Path first = working.getFirst();
        Map<Attempt, Integer> uses = new LinkedHashMap<>();
        int all = first.attempt.everyUse();
        if (plan == null) {
            return Map.of(first.attempt, all);
        }
        List<Path> rails = plan.hasRails() && first.pair.need() == Need.ESSENTIAL
                ? working.stream()
                        .filter(path -> path.pair.need() == Need.ESSENTIAL)
                        .toList()
                : List.of(first);
        rails.forEach(path -> uses.put(path.attempt, all & Attempt.TRANSFERS));
        // One client's connections take turns, and so do the first connections of many clients.
        int turn = plan.own.listed() && plan.own.turn() > 0 ? plan.own.turn() : plan.peer.turn();
        uses.merge(rails.get(turn % rails.size()).attempt, all & Attempt.MESSAGES, Integer::sum);
        List<Path> needed = working.stream()
                .filter(path -> rails.contains(path) || path.pair.need() == Need.ESSENTIAL)
                .toList();
        uses.merge(
                through(needed, pair -> pair.peer() == plan.peer.home()), all & Attempt.CLIENT_ATOMICS, Integer::sum);
        uses.merge(through(needed, pair -> pair.own() == plan.own.home()), all & Attempt.SERVER_ATOMICS, Integer::sum);
        uses.values().removeIf(bits -> bits == 0);
        return uses;
    }

    /// Returns why each rail that the user asked for is missing, by the transport's name and its ports.
    Map<String, String> missingRails() {
        Map<String, String> reasons = new LinkedHashMap<>();
        for (Path path : paths) {
            if (plan != null && plan.hasRails() && path.pair.need() == Need.ESSENTIAL && path.attempt.failure != null) {
                reasons.put(candidate.name() + " from " + plan.describe(path.pair), path.attempt.failure);
            }
        }
        return reasons;
    }

    /// Says why no path works. Paths that failed in the same way are named together.
    String explain(Function<Attempt, String> reason) {
        PathPlan pairs = plan;
        if (pairs == null || paths.size() == 1) {
            return reason.apply(paths.getFirst().attempt);
        }
        Map<String, List<String>> byReason = new LinkedHashMap<>();
        paths.forEach(path -> byReason.computeIfAbsent(reason.apply(path.attempt), _ -> new ArrayList<>())
                .add(pairs.describe(path.pair)));
        return byReason.entrySet().stream()
                .map(entry -> "from " + String.join(", ", entry.getValue()) + ": " + entry.getKey())
                .collect(Collectors.joining("; "));
    }

    private static Attempt through(List<Path> paths, Predicate<PathPlan.Pair> wanted) {
        return paths.stream().filter(path -> wanted.test(path.pair)).findFirst().orElse(paths.getFirst()).attempt;
    }
}
