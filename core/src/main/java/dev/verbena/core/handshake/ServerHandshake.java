package dev.verbena.core.handshake;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.path.PathProbe;
import dev.verbena.core.path.PortList;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Port;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// The accepting side of a handshake, which answers.
public final class ServerHandshake extends Handshake {
    /// What a client sends instead of an index into the server's list of ports, to let the transport choose the port.
    static final int ANY_PORT = 0xFF;

    /// By the name of the client's transport.
    private final Map<String, Selection.Candidate> answers = new HashMap<>();

    private final Map<String, PortList> ports = new HashMap<>();
    private boolean gavePorts;
    private int lastNumber;
    private int tries;
    private boolean owesEcho;

    /// All rails are of one transport.
    private Selection.@Nullable Candidate ofRails;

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
        Attempt attempt = attempts.get(argument);
        if (type == Frames.TRY && argument > lastNumber && ++tries <= MOST_ATTEMPTS) {
            lastNumber = argument;
            onTry(body);
        } else if (type == Frames.PORTS && !gavePorts) {
            onPorts(body, argument == PathProbe.ASKS_FOR_PROBLEMS);
        } else if (type == Frames.ECHO) {
            owesEcho = true;
        } else if (type == Frames.CHOOSE && attempt != null && attempt.announced) {
            onChoose(attempt, peerIsFirstRelease() ? attempt.everyUse() : body.int8());
        } else if (type == Frames.CHOOSE && attempt == null && argument <= lastNumber) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT, "a path failed just as the client chose it; connect again");
        } else if (type == Frames.READY && missing.isEmpty()) {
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
        for (Attempt attempt : List.copyOf(attempts.values())) {
            if (attempt.failure != null) {
                decline(attempt, attempt.failure);
            } else if (!attempt.answered) {
                answerIfReady(attempt);
            } else if (attempt.proved && !attempt.announced) {
                attempt.announced = true;
                owner.sendControl(Frames.PROVED, attempt.number, new Encoder());
            }
        }
        // It goes last, since it tells the client that the links have been polled and all their news is sent.
        if (owesEcho) {
            owesEcho = false;
            owner.sendControl(Frames.ECHO, 0, new Encoder());
        }
    }

    @Override
    public String delay() {
        return "the client did not finish the handshake; check that it is polling";
    }

    private void onPorts(Decoder body, boolean withProblems) {
        gavePorts = true;
        Encoder out = new Encoder();
        for (int left = body.int8(); left > 0; left--) {
            String name = body.text();
            Selection.Candidate candidate = answerTo(name, Frames.PORTS);
            if (ports.containsKey(name)) {
                throw outOfTurn(Frames.PORTS);
            }
            try {
                PortList list = portsOf(candidate);
                out.text("").int8(list == null ? 0 : 1);
                if (list != null) {
                    ports.put(name, list);
                    list.encode(out);
                    if (withProblems) {
                        List<String> problems = candidate.transport().portProblems().stream()
                                .limit(PortList.MOST_PORTS)
                                .toList();
                        out.int8(problems.size());
                        problems.forEach(out::text);
                    }
                }
            } catch (TransportException e) {
                out.text(Failures.reason(e));
            }
        }
        owner.sendControl(Frames.PORTS, 0, out);
    }

    private void onTry(Decoder body) {
        String name = body.text();
        Selection.Candidate candidate = answerTo(name, Frames.TRY);
        Set<Lane.Role> roles = Attempt.rolesOf(body.int8());
        int peerDevice = body.int16();
        byte[] peerAddress = body.bytes();
        int place = peerIsFirstRelease() ? ANY_PORT : body.int8();
        List<Port> offered = ports.containsKey(name) ? ports.get(name).ports() : List.of();
        if (roles.isEmpty() || !missing.containsAll(roles) || (place != ANY_PORT && place >= offered.size())) {
            throw outOfTurn(Frames.TRY);
        }
        // Only paths between ports are tried side by side.
        if (place == ANY_PORT) {
            abandonAll();
        }
        Attempt attempt = new Attempt(candidate, place == ANY_PORT ? null : offered.get(place), roles);
        attempt.number = lastNumber;
        if (!candidate.roles().containsAll(roles)) {
            decline(attempt, "it is not allowed for this lane; name it there too");
            return;
        }
        try {
            open(attempt, lastNumber);
            attempt.start(peerDevice, peerAddress);
            answerIfReady(attempt);
        } catch (TransportException e) {
            decline(attempt, Failures.reason(e));
        }
    }

    private void answerIfReady(Attempt attempt) {
        if (!attempt.link().isStarting()) {
            attempt.answered = true;
            owner.sendControl(Frames.ANSWER, attempt.number, describe(attempt, new Encoder()));
        }
    }

    private void onChoose(Attempt attempt, int uses) {
        boolean memory = (uses & Attempt.MEMORY) != 0;
        if ((uses & ~attempt.everyUse()) != 0
                || ((uses & Attempt.MESSAGES) != 0 && !missing.contains(Lane.Role.MESSAGES))
                || (memory && ofRails != null && !ofRails.equals(attempt.candidate))) {
            throw outOfTurn(Frames.CHOOSE);
        }
        if (attempt.failure != null) {
            throw new TransportException(TransportException.Kind.NO_TRANSPORT, attempt.failure);
        }
        ofRails = memory ? attempt.candidate : ofRails;
        choose(attempt, uses);
    }

    private void decline(Attempt attempt, String reason) {
        abandon(attempt);
        owner.sendControl(Frames.DECLINE, attempt.number, new Encoder().text(reason));
    }

    private Selection.Candidate answerTo(String name, int type) {
        Selection.Candidate candidate = answers.get(name);
        if (candidate == null) {
            throw outOfTurn(type);
        }
        return candidate;
    }
}
