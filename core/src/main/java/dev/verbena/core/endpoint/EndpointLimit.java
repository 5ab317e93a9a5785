package dev.verbena.core.endpoint;

import dev.verbena.TransportException;
import dev.verbena.core.handshake.Secret;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/// Who may have an endpoint in a fabric, and how many. Thread-safe.
public final class EndpointLimit {
    public final @Nullable Secret secret;

    private final int mostEndpoints;
    private final Semaphore places;

    public EndpointLimit(@Nullable Secret secret, int mostEndpoints) {
        this.secret = secret;
        this.mostEndpoints = mostEndpoints;
        places = new Semaphore(mostEndpoints);
    }

    void enter(TransportException.Kind refusal) {
        if (!places.tryAcquire()) {
            throw new TransportException(
                    refusal,
                    "the fabric has reached its limit of " + mostEndpoints
                            + " endpoints; try again later, or raise maxEndpoints");
        }
    }

    void leave() {
        places.release();
    }
}
