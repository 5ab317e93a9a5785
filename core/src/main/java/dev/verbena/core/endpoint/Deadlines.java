package dev.verbena.core.endpoint;

import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.handshake.Handshake;
import dev.verbena.core.rma.OperationQueue;
import dev.verbena.core.worker.Timers;
import dev.verbena.spi.Settings;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// An endpoint's deadlines for connecting, closing and stalling.
final class Deadlines {
    /// How long to wait before failing an endpoint whose link has broken. The socket usually brings the real cause a
    /// moment later.
    private static final long WAIT_FOR_BETTER_CAUSE = 100_000_000;

    private final Settings settings;
    private final Timers timers;
    private @Nullable Supplier<TransportException> expiry;
    private long deadline;

    Deadlines(Settings settings, Timers timers) {
        this.timers = timers;
        this.settings = settings;
    }

    void startConnecting(Handshake handshake) {
        set(
                handshake.timeout.toNanos(),
                () -> new TransportException(
                        Kind.TIMED_OUT, "after " + Failures.show(handshake.timeout) + ", " + handshake.delay()));
    }

    void startClosing() {
        set(
                settings.closeTimeout().toNanos(),
                () -> new TransportException(
                        Kind.TIMED_OUT,
                        "the peer did not confirm the close within " + Failures.show(settings.closeTimeout())
                                + ", so messages may be lost; check that it is polling"));
    }

    void linkBroke(Supplier<TransportException> symptom) {
        set(WAIT_FOR_BETTER_CAUSE, symptom);
    }

    void clear() {
        expiry = null;
    }

    /// Returns whether any deadline is still running.
    ///
    /// @throws TransportException if one has passed
    boolean tick(long elapsedNanos, @Nullable OperationQueue operations) {
        if (expiry != null && timers.hasPassed(deadline)) {
            throw expiry.get();
        }
        if (operations != null
                && operations.stalledNanos(elapsedNanos)
                        >= settings.stallTimeout().toNanos()) {
            throw new TransportException(
                    Kind.TIMED_OUT,
                    "an operation made no progress for " + Failures.show(settings.stallTimeout())
                            + "; check that the peer is polling, or raise the stall timeout");
        }
        return expiry != null || (operations != null && !operations.isEmpty());
    }

    /// Keeps whichever deadline is the nearer.
    private void set(long nanos, Supplier<TransportException> failure) {
        long wanted = timers.deadlineIn(nanos);
        if (expiry == null || wanted < deadline) {
            deadline = wanted;
            expiry = failure;
        }
    }
}
