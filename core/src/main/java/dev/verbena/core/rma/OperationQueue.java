package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.ffi.Lifetime;
import dev.verbena.spi.Device;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// An endpoint's reads, writes, atomics and flushes, from acceptance to completion.
///
/// Operations are posted in order, in pieces as large as the link allows, and are completed in order.
/// A flush is therefore just an operation with nothing to post.
public final class OperationQueue {
    /// A power of two.
    static final int CAPACITY = 256;

    private final RemoteMemory.Owner owner;
    private final RemoteMemory memory;
    private final Lifetime worker;
    private final Rails rails;
    private final EndpointCounters counters;
    private final Operation completion = new Operation(-1);
    private final @Nullable Operation[] ring = new Operation[CAPACITY];
    private @Nullable GpuTransfers gpuTransfers;
    private boolean watched;
    private int oldest;
    private int unposted;
    private int next;
    private boolean progressed;
    private long stalledNanos;

    OperationQueue(RemoteMemory.Owner owner, RemoteMemory memory, EndpointCounters counters) {
        this.memory = memory;
        worker = memory.worker.lifetime;
        this.owner = owner;
        this.counters = counters;
        rails = memory.rails;
    }

    public boolean isEmpty() {
        return oldest == next;
    }

    boolean isFull() {
        return next - oldest == CAPACITY;
    }

    public boolean hasUnposted() {
        return unposted != next || rails.hasOrphans() || (gpuTransfers != null && gpuTransfers.isBusy());
    }

    /// Returns the next slot, cleared, for the caller to fill and [#submit].
    Operation prepare(long token) {
        Operation operation = at(next);
        operation.token = token;
        operation.region = null;
        operation.target = null;
        operation.failure = null;
        operation.length = 0;
        operation.posted = 0;
        operation.expected = 0;
        operation.value = 0;
        operation.forMessage = false;
        operation.condition = null;
        operation.stagedHere = false;
        return operation;
    }

    /// Accepts the prepared operation, unless its region is closed, and returns true.
    boolean submit(Operation operation) {
        if (operation.region != null) {
            operation.loan = operation.forMessage
                    ? operation.region.lendAgain(operation.localOffset, operation.length)
                    : operation.region.lend(worker, operation.localOffset, operation.length);
        }
        if (operation.target != null) {
            operation.target.use();
        }
        progressed |= isEmpty();
        next++;
        try {
            owner.watch();
            post();
            if (oldest != unposted && at(oldest).piecesInFlight == 0) {
                owner.schedule();
            }
        } catch (Throwable thrown) {
            owner.fail(thrown);
        }
        return true;
    }

    /// Gives the rails as much as they take.
    public void post() {
        rails.postOrphans(this);
        while (unposted != next && post(at(unposted))) {
            unposted++;
        }
    }

    /// Made at the first operation that has a GPU at either end.
    GpuTransfers gpuTransfers() {
        if (gpuTransfers == null) {
            gpuTransfers = new GpuTransfers(owner, memory);
        }
        return gpuTransfers;
    }

    /// Moves the staged operations on.
    void stage() {
        if (gpuTransfers != null) {
            gpuTransfers.advance();
        }
    }

    /// Lets go of what staging holds, unless [#cancelAll] is yet to come. The link has been destroyed.
    void release() {
        if (gpuTransfers != null && !gpuTransfers.isBusy()) {
            gpuTransfers.cancel(false);
        }
    }

    /// Asks the condition that holds the operations up.
    boolean isStillHeld() {
        BooleanSupplier condition = unposted == next ? null : at(unposted).condition;
        try {
            if (condition != null && !condition.getAsBoolean()) {
                return true;
            }
            if (condition != null) {
                at(unposted).condition = null;
                owner.schedule();
            }
            watched = false;
        } catch (Throwable thrown) {
            // It stays watched, and so held, until the endpoint has ended.
            owner.fail(new TransportException(
                    TransportException.Kind.HANDLER, "the condition of holdUntil threw " + thrown, thrown));
        }
        return false;
    }

    void pieceDone(int id, long value, @Nullable TransportException failure) {
        if (id >= CAPACITY) {
            progressed = true;
            gpuTransfers().pieceDone(id, failure);
            return;
        }
        Operation operation = at(id);
        operation.piecesInFlight--;
        operation.value = value;
        if (operation.failure == null) {
            operation.failure = failure;
        }
        progressed = true;
    }

    /// Reports the finished operations. Those that handlers start meanwhile wait for the next pass.
    public void complete() {
        for (int limit = unposted; oldest != limit && at(oldest).piecesInFlight == 0; ) {
            report();
        }
    }

    /// Ends every operation. The link has been destroyed, unless it is stuck.
    public void cancelAll(TransportException cause, boolean stuck) {
        boolean peerMayGoOn = stuck || rails.device().revocation() == Device.Revocation.NONE;
        if (gpuTransfers != null) {
            gpuTransfers.cancel(peerMayGoOn);
        }
        for (boolean failing = false; oldest != next; ) {
            Operation operation = at(oldest);
            if (operation.piecesInFlight > 0 && peerMayGoOn && operation.region != null && !operation.stagedHere) {
                operation.region.neverReuse();
            }
            // Once one has failed the rest do too, or a flush would claim that all before it arrived.
            failing |=
                    operation.piecesInFlight > 0 || operation.posted < operation.length || operation.condition != null;
            if (failing && operation.failure == null) {
                operation.failure = cause;
            }
            operation.piecesInFlight = 0;
            report();
        }
        unposted = next;
    }

    /// Returns how long the queue has had work and made no progress.
    public long stalledNanos(long elapsedNanos) {
        stalledNanos = progressed || isEmpty() || at(oldest).condition != null ? 0 : stalledNanos + elapsedNanos;
        progressed = false;
        return stalledNanos;
    }

    /// Returns whether nothing of the operation is left to post.
    private boolean post(Operation operation) {
        if (operation.condition != null) {
            if (!watched) {
                memory.worker.drivers.own(HoldWatcher.class, HoldWatcher::new).add(this);
                watched = true;
            }
            return false;
        }
        ImportedKey target = operation.target;
        while (target != null && operation.posted < operation.length && operation.failure == null) {
            operation.failure = target.refusal(operation);
            if (operation.failure != null) {
                break;
            }
            long piece = Math.min(operation.length - operation.posted, rails.maxPieceSize());
            try {
                if (!target.isGranted()) {
                    return false;
                }
                if (target.whyStaged() != null || (operation.region != null && operation.region.gpu() != null)) {
                    piece = gpuTransfers().post(operation);
                    if (piece == 0) {
                        return false;
                    }
                } else if (!rails.post(operation, operation.posted, piece)) {
                    return false;
                }
                operation.posted += piece;
                operation.piecesInFlight++;
            } catch (TransportException e) {
                operation.failure = e;
            } catch (RuntimeException | Error e) {
                // The device may have taken the piece, so its memory stays on loan until the link is destroyed.
                operation.piecesInFlight++;
                operation.posted += piece;
                throw e;
            }
        }
        return true;
    }

    /// The handler sees a copy, because it may start an operation that takes the slot just freed.
    private void report() {
        Operation operation = at(oldest++);
        boolean forMessage = operation.forMessage;
        if (!forMessage) {
            counters.count(operation.kind, operation.length, operation.failure != null);
        }
        completion.token = operation.token;
        completion.value = operation.value;
        completion.failure = operation.failure;
        LocalRegion region = operation.region;
        operation.region = null;
        progressed = true;
        try {
            if (operation.target != null) {
                operation.target.unuse();
            }
            if (region != null) {
                region.endLoan(requireNonNull(operation.loan), operation.localOffset, operation.length);
            }
        } catch (RuntimeException e) {
            Failures.LOG.log(System.Logger.Level.WARNING, "releasing a region failed", e);
        } finally {
            if (forMessage) {
                owner.messageRead(completion.failure);
            } else {
                owner.completed(completion);
            }
        }
    }

    private Operation at(int index) {
        int slot = index & (CAPACITY - 1);
        Operation operation = ring[slot];
        if (operation == null) {
            operation = new Operation(slot);
            ring[slot] = operation;
        }
        return operation;
    }
}
