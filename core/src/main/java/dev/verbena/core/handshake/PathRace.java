package dev.verbena.core.handshake;

import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.path.PathPlan.Need;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Encoder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Tries the paths of one or more transports side by side, so that dead ones cost one wait in all.
///
/// The first transport's best paths get a short head start. The wait is divided into rounds, and the next round begins
/// only once the server has answered an ECHO over the socket. So a server that is merely slow never has its paths given
/// up.
final class PathRace {
    private static final int ROUNDS = 5;

    /// Those that have not failed, the preferred one first.
    final Deque<PathTrial> trials;

    private final ClientHandshake handshake;
    private final Duration wait;
    private final boolean echoes;
    private final long waitEnds;
    private long roundEnds;
    private boolean awaitsEcho;
    private int round;

    PathRace(ClientHandshake handshake, List<PathTrial> trials, Duration wait) {
        this.handshake = handshake;
        this.trials = new ArrayDeque<>(trials);
        this.wait = wait;
        echoes = trials.getFirst().plan != null;
        waitEnds = handshake.worker.timers.deadlineIn(wait.toNanos());
        round = echoes ? 0 : ROUNDS - 1;
        roundEnds = handshake.worker.timers.deadlineIn(wait.toNanos() / (echoes ? 20 : 1));
    }

    void tick() {
        if (!awaitsEcho && round < ROUNDS && handshake.worker.timers.hasPassed(roundEnds)) {
            if (echoes) {
                awaitsEcho = true;
                handshake.owner.sendControl(Frames.ECHO, 0, new Encoder());
            } else {
                round++;
                handshake.owner.needsFlush();
            }
        }
    }

    void onEcho() {
        if (awaitsEcho) {
            awaitsEcho = false;
            round++;
            // Setting up counts against the wait, but a cold JVM may have used it all before the spare paths begin.
            long share = (waitEnds - handshake.worker.timers.deadlineIn(0)) / Math.max(ROUNDS - round, 1);
            roundEnds = handshake.worker.timers.deadlineIn(Math.max(share, wait.toNanos() / (2 * (ROUNDS - 1))));
        }
    }

    /// Returns whether the race is over. The first of the trials has then won, unless none is left.
    ///
    /// @param hasFallback if not, the paths are left the rest of the connect timeout
    boolean advance(boolean hasFallback) {
        while (!trials.isEmpty()) {
            PathTrial first = trials.getFirst();
            begin(first, Need.PREFERRED);
            if (round > 0 || (!first.anyWorks() && !first.awaits(Need.PREFERRED))) {
                (round > 0 ? trials : List.of(first)).forEach(trial -> begin(trial, Need.SPARE));
            }
            if (round == ROUNDS && (hasFallback || trials.stream().anyMatch(PathTrial::anyWorks))) {
                first.paths.stream()
                        .map(path -> path.attempt)
                        .filter(Attempt::isPending)
                        .forEach(attempt -> attempt.failure = whyNot(attempt, " within " + Failures.show(wait)));
            }
            if (!first.hasFailed()) {
                return first.anyWorks() && !first.awaits(round == 0 ? Need.PREFERRED : Need.ESSENTIAL);
            }
            handshake.passOver(trials.removeFirst().candidate, first.explain(attempt -> whyNot(attempt, "")));
        }
        return true;
    }

    /// Says what is being waited for.
    String delay() {
        PathTrial first = trials.getFirst();
        return first.paths.stream().allMatch(path -> path.attempt.isPending() && delayOf(path.attempt) == null)
                ? "nothing came through " + first.candidate.name() + "; check the path, or allow another transport"
                : first.candidate.name() + " is not proved: " + first.explain(attempt -> whyNot(attempt, ""));
    }

    private void begin(PathTrial trial, Need least) {
        for (PathTrial.Path path : trial.paths) {
            if (!path.begun && path.pair.need().compareTo(least) <= 0) {
                path.begun = true;
                handshake.begin(path.attempt, trial.plan == null ? ServerHandshake.ANY_PORT : path.pair.peer());
            }
        }
    }

    private static String whyNot(Attempt attempt, String when) {
        return attempt.failure != null
                ? attempt.failure
                : Objects.requireNonNullElse(delayOf(attempt), "nothing came through it" + when);
    }

    private static @Nullable String delayOf(Attempt attempt) {
        return attempt.link == null ? null : attempt.link.delay();
    }
}
