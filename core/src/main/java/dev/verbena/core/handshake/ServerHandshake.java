package dev.verbena.core.handshake;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/// The accepting side of a handshake, which answers.
public final class ServerHandshake extends Handshake {
    private static final int MOST_TRIES = 64;

    /// By the name of the client's transport.
    private final Map<String, Selection.Candidate> answers = new HashMap<>();

    private int tries;
    private boolean announced;

    public ServerHandshake(DefaultWorker worker, Owner owner, Terms terms, PendingConnectionRequest request) {
        super(worker, owner, terms);
        Hello hello = request.hello();
        peerFabric = hello.fabricId();
        Encoder welcome = new Encoder().bytes(request.ourProof()).int64(worker.shares.fabricId());
        for (Hello.Offer offer : hello.offers()) {
            Selection.Candidate answer = selection.answering(offer);
            if (answer != null) {
                answers.put(offer.name(), answer);
            }
            welcome.text(answer == null ? selection.whyNot(offer) : "");
        }
        owner.sendControl(Frames.WELCOME, 0, welcome);
    }

    @Override
    public void onFrame(int type, int argument, Decoder body) {
        if (type == Frames.TRY) {
            abandon();
            number = argument;
            onTry(body);
        } else if (type == Frames.CHOOSE && current != null && announced && argument == number) {
            choose(current);
        } else if (type == Frames.READY && missing.isEmpty()) {
            abandon();
            for (int left = body.int8(); left > 0; left--) {
                passedOver.put(body.text(), body.text());
            }
            finish();
        } else {
            throw outOfTurn(type);
        }
    }

    @Override
    public void advance() {
        if (current != null && current.failure != null) {
            decline(current.failure);
        } else if (current != null && current.proved && !announced) {
            announced = true;
            owner.sendControl(Frames.PROVED, number, new Encoder());
        }
    }

    @Override
    public String delay() {
        return "the client did not finish the handshake; check that it is polling";
    }

    private void onTry(Decoder body) {
        String name = body.text();
        int bits = body.int8();
        Set<Lane.Role> roles = EnumSet.allOf(Lane.Role.class);
        roles.removeIf(role -> (bits & bitOf(role)) == 0);
        Selection.Candidate candidate = answers.get(name);
        if (candidate == null || ++tries > MOST_TRIES || roles.isEmpty() || !missing.containsAll(roles)) {
            throw outOfTurn(Frames.TRY);
        }
        announced = false;
        if (!candidate.roles().containsAll(roles)) {
            decline("it is not allowed for this lane; name it there too");
            return;
        }
        try {
            Attempt attempt = open(candidate, roles);
            start(attempt, body);
            owner.sendControl(Frames.ANSWER, number, describe(attempt, new Encoder()));
        } catch (TransportException e) {
            decline(Failures.reason(e));
        }
    }

    private void decline(String reason) {
        abandon();
        owner.sendControl(Frames.DECLINE, number, new Encoder().text(reason));
    }
}
