package dev.verbena.core.handshake;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.diagnostics.Reports;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// The connecting side of a handshake, which decides.
public final class ClientHandshake extends Handshake {

    private final Deque<Selection.Candidate> untried = new ArrayDeque<>();
    private final Duration attemptTimeout;
    private final @Nullable Secret secret;
    private final byte[] nonce = Secret.newNonce();
    private byte @Nullable [] serverNonce;
    private boolean welcomed;
    private boolean provedByPeer;
    private long attemptDeadline;

    public ClientHandshake(DefaultWorker worker, Owner owner, Terms terms, @Nullable Secret secret) {
        super(worker, owner, terms);
        attemptTimeout = Collections.min(List.of(timeout, worker.settings.connectTimeout()))
                .dividedBy(3);
        this.secret = secret;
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
        Attempt attempt = argument == number ? current : null;
        if (type == Frames.WELCOME) {
            onWelcome(body);
        } else if (type != Frames.ANSWER && type != Frames.PROVED && type != Frames.DECLINE) {
            throw outOfTurn(type);
        } else if (attempt != null && type == Frames.DECLINE) {
            attempt.failure = "on the server, " + body.text();
        } else if (attempt != null && type == Frames.PROVED) {
            provedByPeer = true;
        } else if (attempt != null && !attempt.started) {
            try {
                start(attempt, body);
            } catch (TransportException e) {
                attempt.failure = Failures.reason(e);
            }
        }
    }

    @Override
    public void advance() {
        if (current != null && current.failure != null) {
            passOver(current.candidate, current.failure);
        } else if (current != null && current.proved && provedByPeer) {
            owner.sendControl(Frames.CHOOSE, number, new Encoder());
            passedOver.remove(current.candidate.name());
            earlierAttempts = 0;
            choose(current);
        }
        while (welcomed && current == null && !untried.isEmpty()) {
            attempt(untried.remove());
        }
        if (welcomed && current == null) {
            conclude();
        }
    }

    /// The last transport is left the rest of the connect timeout, since nothing else needs it.
    @Override
    public void tick(long elapsedNanos) {
        if (current != null
                && worker.timers.hasPassed(attemptDeadline)
                && (!untried.isEmpty() || current.link.hasAlternative())) {
            current.failure = "nothing came through it within " + Failures.show(attemptTimeout);
            owner.needsFlush();
        }
    }

    @Override
    public String delay() {
        if (owner.isDialing()) {
            return "the host did not answer; check the address and any firewall";
        }
        return current == null
                ? "the server did not answer; check that it is a Verbena listener, and that it is polling"
                : "nothing came through " + current.candidate.name() + "; check the path, or allow another transport";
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

    private void attempt(Selection.Candidate candidate) {
        Set<Lane.Role> roles = EnumSet.copyOf(candidate.roles());
        roles.retainAll(missing);
        if (roles.isEmpty()) {
            passedOver.put(candidate.name(), Reports.NOT_NEEDED);
            return;
        }
        provedByPeer = false;
        attemptDeadline = worker.timers.deadlineIn(attemptTimeout.toNanos());
        try {
            Encoder offer = new Encoder()
                    .text(candidate.name())
                    .int8(roles.stream().mapToInt(Handshake::bitOf).sum());
            owner.sendControl(Frames.TRY, ++number, describe(open(candidate, roles), offer));
        } catch (TransportException e) {
            passOver(candidate, Failures.reason(e));
        }
    }

    /// Gives up on the current link, and comes back to its transport if that has another port to try.
    private void passOver(Selection.Candidate candidate, String reason) {
        passedOver.merge(candidate.name(), reason, (earlier, later) -> earlier + "; on another port, " + later);
        boolean again = current != null && current.link.hasAlternative();
        earlierAttempts = again ? earlierAttempts + 1 : 0;
        if (again) {
            untried.addFirst(candidate);
        }
        abandon();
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
