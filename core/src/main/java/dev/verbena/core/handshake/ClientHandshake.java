package dev.verbena.core.handshake;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.diagnostics.Reports;
import dev.verbena.core.path.PathPlan;
import dev.verbena.core.path.PathProbe;
import dev.verbena.core.path.PortList;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Port;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The connecting side of a handshake, which decides.
public final class ClientHandshake extends Handshake {

    private final Deque<Selection.Candidate> untried = new ArrayDeque<>();
    private final Duration patience;
    private final @Nullable Secret secret;
    private final @Nullable PathProbe probe;
    private final Map<String, List<String>> serverProblems = new HashMap<>();
    private final byte[] nonce = Secret.newNonce();
    private byte @Nullable [] serverNonce;
    private boolean welcomed;
    private int lastNumber;
    private @Nullable PathRace race;

    /// The server's ports, by transport. It is asked once, when the first transport that needs a port has its turn.
    private @Nullable Map<String, PortList> serverPorts;

    private boolean awaitsPorts;
    private final Map<String, Optional<PortList>> ownPorts = new HashMap<>();

    /// For a server of the first release, the trials that have yet to have their turn.
    private final Deque<PathTrial> queued = new ArrayDeque<>();

    public ClientHandshake(DefaultWorker worker, Owner owner, Terms terms, @Nullable Secret secret) {
        super(worker, owner, terms);
        patience = Collections.min(List.of(timeout, worker.settings.connectTimeout()));
        this.secret = secret;
        probe = terms.probe();
        passedOver.putAll(selection.unusable());
        owner.sendControl(
                Frames.HELLO,
                0,
                new Hello(
                                worker.shares.fabricId(),
                                nonce,
                                selection.usable().stream()
                                        .map(Selection.Candidate::offer)
                                        .toList())
                        .encode());
    }

    @Override
    public void onFrame(int type, int argument, Decoder body) {
        if (type == Frames.CHALLENGE && !welcomed && serverNonce == null) {
            onChallenge(body.bytes());
            return;
        }
        if (welcomed == (type == Frames.WELCOME)) {
            throw outOfTurn(type);
        }
        Attempt attempt = attempts.get(argument);
        if (type == Frames.WELCOME) {
            onWelcome(body);
        } else if (type == Frames.PORTS && awaitsPorts) {
            onPorts(body);
        } else if (type == Frames.ECHO) {
            Optional.ofNullable(race).ifPresent(PathRace::onEcho);
        } else if (type != Frames.ANSWER && type != Frames.PROVED && type != Frames.DECLINE) {
            throw outOfTurn(type);
        } else if (attempt != null && type == Frames.DECLINE) {
            attempt.failure = "on the server, " + body.text();
        } else if (attempt != null && type == Frames.PROVED) {
            attempt.announced = true;
        } else if (attempt != null && !attempt.started && attempt.failure == null) {
            try {
                attempt.start(body.int16(), body.bytes());
            } catch (TransportException e) {
                attempt.failure = Failures.reason(e);
            }
        }
    }

    @Override
    public void advance() {
        while (welcomed && !awaitsPorts) {
            if (race != null) {
                if (!race.advance(!untried.isEmpty() || !queued.isEmpty())) {
                    return;
                }
                settle(race.trials);
                race = null;
            } else if (!queued.isEmpty()) {
                race = new PathRace(this, List.of(queued.remove()), patience.dividedBy(10));
            } else if (!untried.isEmpty()) {
                startNext();
            } else {
                conclude();
                return;
            }
        }
    }

    @Override
    public void tick() {
        if (race != null) {
            race.tick();
        }
    }

    @Override
    public String delay() {
        if (owner.isDialing()) {
            return "the host did not answer; check the address and any firewall";
        }
        return race == null
                ? "the server did not answer; check that it is a Verbena listener, and that it is polling"
                : race.delay();
    }

    private void onChallenge(byte[] challenge) {
        if (secret == null) {
            throw new TransportException(
                    TransportException.Kind.REJECTED, "the server wants a secret, and we have none; " + Secret.REMEDY);
        }
        serverNonce = challenge;
        owner.sendControl(Frames.PROOF, 0, new Encoder().bytes(secret.proof(Secret.Side.CLIENT, nonce, challenge)));
    }

    private void onWelcome(Decoder body) {
        byte[] proof = body.bytes();
        if (secret != null
                && (serverNonce == null || !secret.isProved(proof, Secret.Side.SERVER, nonce, serverNonce))) {
            throw new TransportException(
                    TransportException.Kind.REJECTED, "the server did not prove the secret; " + Secret.REMEDY);
        }
        welcomed = true;
        peerFabric = body.int64();
        for (Selection.Candidate candidate : selection.usable()) {
            String refusal = body.text();
            if (refusal.isEmpty()) {
                untried.add(candidate);
            } else if (owner.peerVersion() < candidate.transport().linkFormat()) {
                passedOver.put(candidate.name(), Selection.olderPeer("server"));
            } else {
                passedOver.put(candidate.name(), "on the server, " + refusal);
            }
        }
    }

    private void onPorts(Decoder body) {
        Map<String, PortList> lists = new HashMap<>();
        for (Selection.Candidate candidate : List.copyOf(untried)) {
            String problem = body.text();
            if (!problem.isEmpty()) {
                untried.remove(candidate);
                passOver(candidate, "on the server, " + problem);
            } else if (body.int8() != 0) {
                lists.put(candidate.name(), PortList.decode(body));
                if (probe != null) {
                    serverProblems.put(
                            candidate.name(),
                            Stream.generate(body::text).limit(body.int8()).toList());
                }
            }
        }
        serverPorts = lists;
        awaitsPorts = false;
    }

    /// Starts the next transport's race. Those after it that need ports too take part.
    private void startNext() {
        List<PathTrial> trials = new ArrayList<>();
        while (!untried.isEmpty() && race == null && queued.isEmpty()) {
            Selection.Candidate candidate = untried.remove();
            Set<Lane.Role> roles = EnumSet.copyOf(candidate.roles());
            roles.retainAll(missing);
            try {
                if (roles.isEmpty()) {
                    passedOver.put(candidate.name(), Reports.NOT_NEEDED);
                } else if (!enter(candidate, roles, trials)) {
                    untried.addFirst(candidate);
                    break;
                }
            } catch (TransportException e) {
                passOver(candidate, Failures.reason(e));
            }
        }
        if (!trials.isEmpty()) {
            race = new PathRace(this, trials, patience.dividedBy(10));
        }
    }

    /// Returns false if the transport must wait for the server's ports, or for the trials before it.
    private boolean enter(Selection.Candidate candidate, Set<Lane.Role> roles, List<PathTrial> trials) {
        PortList own = ownPorts.computeIfAbsent(candidate.name(), _ -> Optional.ofNullable(portsOf(candidate)))
                .orElse(null);
        if (own != null && peerIsFirstRelease()) {
            own.ports().forEach(port -> queued.add(new PathTrial(candidate, roles, port)));
            return true;
        }
        if (own != null && serverPorts == null) {
            Encoder names = new Encoder().int8(1 + untried.size()).text(candidate.name());
            untried.forEach(later -> names.text(later.name()));
            owner.sendControl(Frames.PORTS, probe == null ? 0 : PathProbe.ASKS_FOR_PROBLEMS, names);
            awaitsPorts = true;
            return false;
        }
        PortList theirs = serverPorts == null ? null : serverPorts.get(candidate.name());
        if (own != null && theirs != null) {
            PathPlan plan = probe == null
                    ? new PathPlan(candidate.transport(), own, theirs)
                    : probe.plan(
                            candidate.transport(),
                            own,
                            theirs,
                            serverProblems.getOrDefault(candidate.name(), List.of()));
            if (plan.pairs().isEmpty()) {
                throw new TransportException(
                        TransportException.Kind.NO_TRANSPORT,
                        "the ports here and the server's are not on the same kind of network; compare `verbena info` at both ends");
            }
            return trials.add(new PathTrial(candidate, roles, plan));
        }
        if (trials.isEmpty()) {
            Port port = own == null ? null : own.ports().getFirst();
            race = new PathRace(this, List.of(new PathTrial(candidate, roles, port)), patience.dividedBy(3));
        }
        return trials.isEmpty();
    }

    /// Opens an attempt's link, and asks the server to open its side on one of its ports.
    void begin(Attempt attempt, int serverPort) {
        if (lastNumber >= MOST_ATTEMPTS - Hello.MOST_TRANSPORTS && attempt.port != null) {
            attempt.failure = "it was not tried, as " + lastNumber + " paths were before it; name fewer devices";
            return;
        }
        try {
            open(attempt, ++lastNumber);
            Encoder offer = new Encoder().text(attempt.candidate.name()).int8(Attempt.bitsOf(attempt.roles));
            owner.sendControl(
                    Frames.TRY, attempt.number, describe(attempt, offer).int8(serverPort));
        } catch (TransportException e) {
            attempt.failure = Failures.reason(e);
        }
    }

    void passOver(Selection.Candidate candidate, String reason) {
        passedOver.merge(candidate.name(), reason, (earlier, later) -> earlier + "; on another port, " + later);
    }

    /// Takes the winner's links. The transports behind it may still be needed for the other lane.
    private void settle(Deque<PathTrial> trials) {
        PathTrial winner = trials.pollFirst();
        if (winner != null) {
            winner.uses().forEach((attempt, uses) -> {
                owner.sendControl(Frames.CHOOSE, attempt.number, new Encoder().int8(uses));
                choose(attempt, uses);
            });
            passedOver.remove(winner.candidate.name());
            passedOver.putAll(winner.missingRails());
            queued.clear();
        }
        trials.reversed().forEach(trial -> untried.addFirst(trial.candidate));
        abandonAll();
    }

    private void conclude() {
        if (!missing.isEmpty()) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    "no transport works at both ends: " + Selection.explain(passedOver));
        }
        Encoder reasons = new Encoder().int8(passedOver.size());
        passedOver.forEach((name, reason) -> reasons.text(name).text(reason));
        owner.sendControl(Frames.READY, 0, reasons);
        finish();
    }
}
