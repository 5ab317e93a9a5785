package dev.verbena.core.handshake;

import static java.util.Objects.requireNonNull;

import dev.verbena.Lane;
import dev.verbena.spi.Link;
import dev.verbena.spi.Port;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// One try at one path.
final class Attempt {
    /// What a chosen link is for. The first two are also the lanes that a client asks for.
    static final int MESSAGES = 1;

    static final int TRANSFERS = 2;
    static final int CLIENT_ATOMICS = 4;
    static final int SERVER_ATOMICS = 8;
    static final int MEMORY = TRANSFERS | CLIENT_ATOMICS | SERVER_ATOMICS;

    final Selection.Candidate candidate;
    final @Nullable Port port;

    /// The lanes that it is tried for.
    final Set<Lane.Role> roles;

    int number;

    /// Null before it is opened, and once it is given up or chosen.
    @Nullable
    Link link;

    int peerDevice;
    boolean started;
    boolean proved;

    /// Whether the server has sent ANSWER, which has its link's address, and whether it has sent PROVED.
    boolean answered;

    boolean announced;

    @Nullable
    String failure;

    Attempt(Selection.Candidate candidate, @Nullable Port port, Set<Lane.Role> roles) {
        this.candidate = candidate;
        this.port = port;
        this.roles = roles;
    }

    static int bitsOf(Set<Lane.Role> roles) {
        return (roles.contains(Lane.Role.MESSAGES) ? MESSAGES : 0) | (roles.contains(Lane.Role.MEMORY) ? TRANSFERS : 0);
    }

    static Set<Lane.Role> rolesOf(int bits) {
        Set<Lane.Role> roles = EnumSet.allOf(Lane.Role.class);
        roles.removeIf(role -> (bits & (role == Lane.Role.MESSAGES ? MESSAGES : MEMORY)) == 0);
        return roles;
    }

    /// Returns its uses if it is the only link for its lanes.
    int everyUse() {
        return bitsOf(roles) | (roles.contains(Lane.Role.MEMORY) ? MEMORY : 0);
    }

    boolean works() {
        return failure == null && proved && announced;
    }

    boolean isPending() {
        return failure == null && !works();
    }

    Link link() {
        return requireNonNull(link);
    }

    void start(int device, byte[] peerAddress) {
        peerDevice = device;
        started = true;
        link().start(peerAddress);
    }
}
