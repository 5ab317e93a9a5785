package dev.verbena.core.handshake;

import static java.util.Objects.requireNonNull;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.path.PathProbe;
import dev.verbena.core.path.PortList;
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
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Finds links for each lane. The client tries its transports in order, and the server follows.
///
/// Frames carry the number of their attempt, so that late news of an abandoned one is ignored.
public abstract sealed class Handshake permits ClientHandshake, ServerHandshake {
    /// The endpoint that a handshake is for.
    public interface Owner extends LinkOwner {
        void sendControl(int type, int argument, Encoder body);

        /// Returns whether the TCP connection is still being made.
        boolean isDialing();

        /// Takes a link, which it destroys when the endpoint ends.
        void keep(Link link);

        /// Destroys a link that it was given.
        void discard(Link link);

        void open(ChosenLinks chosen);
    }

    /// What one connection may use, and how long it may take.
    public record Terms(
            Selection selection, Duration timeout, @Nullable PathProbe probe) {}

    /// How many attempts one connection may make.
    static final int MOST_ATTEMPTS = 256;

    final DefaultWorker worker;
    final Owner owner;
    final Selection selection;
    public final Duration timeout;
    public final long startedAt = System.nanoTime();
    final Map<String, String> passedOver = new LinkedHashMap<>();
    final Set<Lane.Role> missing = EnumSet.allOf(Lane.Role.class);

    /// Those whose links are open and not yet chosen, by number.
    final Map<Integer, Attempt> attempts = new LinkedHashMap<>();

    long peerFabric;
    private final List<ChosenLinks.Rail> rails = new ArrayList<>();
    private @Nullable MessageLink messages;
    private @Nullable Lane messageLane;

    Handshake(DefaultWorker worker, Owner owner, Terms terms) {
        this.worker = worker;
        this.owner = owner;
        selection = terms.selection();
        timeout = terms.timeout();
    }

    public abstract void onFrame(int type, int argument, Decoder body);

    /// Acts on what the links reported. Links are never destroyed inside their own reports.
    public abstract void advance();

    public void tick() {}

    /// Says what the handshake is waiting for, as the cause of a timeout.
    public abstract String delay();

    public final void proved(Link link) {
        attemptOf(link).ifPresent(attempt -> attempt.proved = true);
    }

    /// Returns false if the link is one that was already chosen.
    public final boolean failed(Link link, TransportException cause) {
        Optional<Attempt> found = attemptOf(link);
        found.filter(attempt -> attempt.failure == null).ifPresent(attempt -> attempt.failure = Failures.reason(cause));
        return found.isPresent();
    }

    /// The first release knows nothing of ports, and makes one attempt at a time.
    final boolean peerIsFirstRelease() {
        return owner.peerVersion() < 2;
    }

    final @Nullable PortList portsOf(Selection.Candidate candidate) {
        return candidate.ports().choose(owner.localAddress().getAddress(), owner.isInitiator());
    }

    final void open(Attempt attempt, int number) {
        Selection.Candidate candidate = attempt.candidate;
        Link link = worker.drivers.newLink(candidate.name(), candidate.transport(), owner, attempt.port);
        owner.keep(link);
        attempt.link = link;
        attempt.number = number;
        attempts.put(number, attempt);
    }

    /// Appends what the peer needs in order to start its side.
    final Encoder describe(Attempt attempt, Encoder out) {
        return out.int16(worker.shares.numberOf(attempt.link().device()))
                .bytes(attempt.link().address());
    }

    final void abandon(Attempt attempt) {
        if (attempt.link != null) {
            owner.discard(release(attempt));
        }
    }

    final void abandonAll() {
        List.copyOf(attempts.values()).forEach(this::abandon);
    }

    /// Chooses an attempt's link for the given uses, which are bits such as [Attempt#MESSAGES].
    final void choose(Attempt attempt, int uses) {
        Link link = release(attempt);
        if ((uses & Attempt.MESSAGES) != 0) {
            messages = (MessageLink) link;
            messageLane = laneOf(attempt, link, Lane.Role.MESSAGES);
        }
        if ((uses & Attempt.MEMORY) != 0) {
            int ownAtomics = owner.isInitiator() ? Attempt.CLIENT_ATOMICS : Attempt.SERVER_ATOMICS;
            rails.add(new ChosenLinks.Rail(
                    (MemoryLink) link,
                    laneOf(attempt, link, Lane.Role.MEMORY),
                    attempt.peerDevice,
                    (uses & Attempt.TRANSFERS) != 0,
                    (uses & ownAtomics) != 0));
        }
        worker.shares.putInKeys(link.device());
        missing.removeAll(Attempt.rolesOf(uses & ~(Attempt.CLIENT_ATOMICS | Attempt.SERVER_ATOMICS)));
    }

    final void finish() {
        abandonAll();
        owner.open(new ChosenLinks(
                requireNonNull(messages),
                requireNonNull(messageLane),
                List.copyOf(rails),
                peerFabric,
                Collections.unmodifiableMap(passedOver)));
    }

    static TransportException outOfTurn(int type) {
        return Frames.violation("a frame of type " + type + " at the wrong point of the handshake");
    }

    private Link release(Attempt attempt) {
        Link link = attempt.link();
        attempt.link = null;
        attempts.remove(attempt.number);
        return link;
    }

    @SuppressWarnings("ReferenceEquality")
    private Optional<Attempt> attemptOf(Link link) {
        return attempts.values().stream()
                .filter(attempt -> attempt.link == link)
                .findFirst();
    }

    private static Lane laneOf(Attempt attempt, Link link, Lane.Role role) {
        return new DefaultLane(
                role, attempt.candidate.name(), link.device().name(), attempt.port == null ? 0 : attempt.port.number());
    }
}
