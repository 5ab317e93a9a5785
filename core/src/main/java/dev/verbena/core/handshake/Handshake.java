package dev.verbena.core.handshake;

import static java.util.Objects.requireNonNull;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.MessageLink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Finds a link for each lane. The client tries its transports in order, and the server follows.
///
/// Frames carry the number of their attempt, so that late news of an abandoned one is ignored.
public abstract sealed class Handshake permits ClientHandshake, ServerHandshake {
    /// The endpoint that a handshake is for.
    public interface Owner extends LinkOwner {
        void sendControl(int type, int argument, Encoder body);

        /// Returns whether the TCP connection is still being made.
        boolean isDialing();

        /// Takes over a link that was chosen.
        void keep(Link link);

        void open(ChosenLinks chosen);
    }

    /// What one connection may use, and how long it may take.
    public record Terms(Selection selection, Duration timeout) {}

    /// One try at one transport.
    static final class Attempt {
        final Selection.Candidate candidate;
        final Link link;
        final Set<Lane.Role> roles;
        int peerDevice;
        boolean started;
        boolean proved;

        @Nullable
        String failure;

        Attempt(Selection.Candidate candidate, Link link, Set<Lane.Role> roles) {
            this.candidate = candidate;
            this.link = link;
            this.roles = roles;
        }
    }

    final DefaultWorker worker;
    final Owner owner;
    final Selection selection;
    public final Duration timeout;
    public final long startedAt = System.nanoTime();
    final Map<String, String> passedOver = new LinkedHashMap<>();
    final Set<Lane.Role> missing = EnumSet.allOf(Lane.Role.class);
    long peerFabric;
    int number;
    public int earlierAttempts;

    @Nullable
    Attempt current;

    private final Map<Lane.Role, Attempt> chosen = new EnumMap<>(Lane.Role.class);

    Handshake(DefaultWorker worker, Owner owner, Terms terms) {
        this.worker = worker;
        this.owner = owner;
        selection = terms.selection();
        timeout = terms.timeout();
    }

    public abstract void onFrame(int type, int argument, Decoder body);

    /// Acts on what the current link reported. Links are never destroyed inside their own reports.
    public abstract void advance();

    public void tick(long elapsedNanos) {}

    /// Says what the handshake is waiting for, as the cause of a timeout.
    public abstract String delay();

    @SuppressWarnings("ReferenceEquality")
    public final void proved(Link link) {
        if (current != null && current.link == link) {
            current.proved = true;
        }
    }

    /// Returns false if the link is one that was already chosen.
    @SuppressWarnings("ReferenceEquality")
    public final boolean failed(Link link, TransportException cause) {
        if (current == null || current.link != link) {
            return false;
        }
        current.failure = Failures.reason(cause);
        return true;
    }

    final Attempt open(Selection.Candidate candidate, Set<Lane.Role> roles) {
        current = new Attempt(candidate, worker.drivers.newLink(candidate.name(), candidate.transport(), owner), roles);
        return current;
    }

    /// Appends what the peer needs in order to start its side.
    final Encoder describe(Attempt attempt, Encoder out) {
        return out.int16(worker.shares.numberOf(attempt.link.device())).bytes(attempt.link.address());
    }

    final void start(Attempt attempt, Decoder description) {
        attempt.peerDevice = description.int16();
        attempt.started = true;
        attempt.link.start(description.bytes());
    }

    public final void abandon() {
        if (current != null) {
            Link link = current.link;
            current = null;
            link.destroy();
        }
    }

    final void choose(Attempt attempt) {
        attempt.roles.forEach(role -> chosen.put(role, attempt));
        missing.removeAll(attempt.roles);
        owner.keep(attempt.link);
        current = null;
    }

    final void finish() {
        Attempt messages = requireNonNull(chosen.get(Lane.Role.MESSAGES));
        Attempt memory = requireNonNull(chosen.get(Lane.Role.MEMORY));
        List<Lane> lanes = new ArrayList<>();
        chosen.forEach((role, attempt) -> lanes.add(new DefaultLane(
                role, attempt.candidate.name(), attempt.link.device().name())));
        owner.open(new ChosenLinks(
                (MessageLink) messages.link,
                (MemoryLink) memory.link,
                peerFabric,
                memory.peerDevice,
                List.copyOf(lanes),
                Collections.unmodifiableMap(passedOver)));
    }

    static int bitOf(Lane.Role role) {
        return switch (role) {
            case MESSAGES -> 1;
            case MEMORY -> 2;
        };
    }

    static TransportException outOfTurn(int type) {
        return Frames.violation("a frame of type " + type + " at the wrong point of the handshake");
    }
}
