package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.Route;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.StagingBuffers;
import dev.verbena.core.memory.Verdict;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import java.util.Arrays;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/// An endpoint's operations that have a GPU at either end: it chooses their route, and drives the staged ones.
///
/// Several [Chunk]s are under way at once, so the GPUs' copies overlap the link's transfers. Links see only host
/// memory, so this works over any of them.
final class GpuTransfers {
    /// A GPU copies this much in well under a millisecond, and over the bus in some milliseconds.
    private static final long IPC_PIECE = 256 << 20;

    /// How long an idle endpoint keeps its buffer and the peer's window.
    private static final long IDLE_NANOS = 1_000_000_000;

    private final RemoteMemory.Owner owner;
    private final DefaultWorker worker;
    private final Rails rails;
    private final OperationQueue operations;
    private final StagingWindow window;
    private final Chunk[] chunks = new Chunk[StagingBuffers.SLOTS];
    private final LongPredicate sweep = this::sweep;
    private @Nullable LocalRegion buffer;
    private int busy;
    private boolean sweeping;
    private long idleNanos;

    GpuTransfers(RemoteMemory.Owner owner, RemoteMemory memory) {
        this.owner = owner;
        worker = memory.worker;
        rails = memory.rails;
        operations = memory.operations;
        window = new StagingWindow(owner, memory);
        Arrays.setAll(chunks, slot -> new Chunk(slot, OperationQueue.CAPACITY + slot));
    }

    Route routeOf(LocalRegion local, ImportedKey target) {
        if (!target.isGranted()) {
            return new DefaultRoute(Route.Kind.UNKNOWN, "");
        }
        String there = target.whyStaged();
        if (there != null && target.key() != null && local.gpu() != null) {
            String reason = whyNoIpc(local, target);
            return new DefaultRoute(reason == null ? Route.Kind.IPC : Route.Kind.STAGED, reason == null ? "" : reason);
        }
        String here = whyStaged(local);
        if (there != null) {
            return new DefaultRoute(Route.Kind.STAGED, "at the peer, " + there);
        }
        return new DefaultRoute(here == null ? Route.Kind.DIRECT : Route.Kind.STAGED, here == null ? "" : here);
    }

    /// Starts the next piece of an operation whose key is granted, and returns its length, or 0 if there is no
    /// room.
    ///
    /// @throws TransportException to fail the operation
    long post(Operation operation) {
        ImportedKey target = requireNonNull(operation.target);
        boolean there = target.whyStaged() != null;
        boolean here = operation.region != null && whyStaged(operation.region) != null;
        boolean byIpc = there && here && whyNoIpc(requireNonNull(operation.region), target) == null;
        long length = Math.min(operation.length - operation.posted, byIpc ? IPC_PIECE : rails.maxPieceSize());
        if (byIpc || (!here && !there)) {
            return rails.post(operation, operation.posted, length) ? length : 0;
        }
        operation.stagedHere = here;
        return stage(operation, Math.min(length, StagingBuffers.SLOT_SIZE), here, there);
    }

    /// Moves each chunk on as far as it can go. Nothing announces the end of a copy, and each is short, so it
    /// polls.
    void advance() {
        for (int slot = 0; busy > 0 && slot < chunks.length; slot++) {
            Chunk chunk = chunks[slot];
            try {
                if (chunk.step == Chunk.Step.COPYING) {
                    awaitCopy(chunk);
                } else if (chunk.step == Chunk.Step.WAITING_FOR_LINK) {
                    cross(chunk);
                }
            } catch (TransportException e) {
                end(chunk, 0, e);
            }
        }
    }

    boolean isBusy() {
        return busy > 0;
    }

    void pieceDone(int id, @Nullable TransportException failure) {
        Chunk chunk = chunks[id - OperationQueue.CAPACITY];
        try {
            if (failure == null && chunk.isWrite() && chunk.stagedThere) {
                askPeer(chunk);
            } else if (failure == null && !chunk.isWrite() && chunk.stagedHere) {
                chunk.startCopy();
            } else {
                end(chunk, 0, failure);
            }
        } catch (TransportException e) {
            end(chunk, 0, e);
        }
    }

    void onFrame(int kind, int slot, Decoder body) {
        if (kind == StagingFrames.WINDOW || kind == StagingFrames.NO_WINDOW) {
            window.onAnswer(kind == StagingFrames.WINDOW, body);
            return;
        }
        if (kind > StagingFrames.GPU_FAILED
                || slot < 0
                || slot >= chunks.length
                || chunks[slot].step != Chunk.Step.AT_PEER) {
            throw Frames.violation("an answer to no staged request");
        }
        Chunk chunk = chunks[slot];
        if (kind == StagingFrames.GPU_FAILED) {
            end(chunk, 0, new TransportException(TransportException.Kind.DEVICE, "on the peer, " + body.text()));
            return;
        }
        int verdict = body.int8();
        if (verdict == Verdict.OK && chunk.parent.kind == Transfer.Kind.READ) {
            chunk.step = Chunk.Step.WAITING_FOR_LINK;
        } else {
            end(chunk, body.int64(), verdict == Verdict.OK ? null : Verdict.refusal(verdict));
        }
    }

    /// Drops every chunk, once no GPU touches its memory. The links have been destroyed, unless they are stuck.
    void cancel(boolean peerMayGoOn) {
        boolean reusable = true;
        for (Chunk chunk : chunks) {
            try {
                var _ = chunk.step == Chunk.Step.COPYING && chunk.finishCopy(true);
            } catch (TransportException e) {
                Failures.LOG.log(System.Logger.Level.DEBUG, "a copy failed while its endpoint ended", e);
            }
            reusable &= !(peerMayGoOn && chunk.step == Chunk.Step.ON_LINK && chunk.stagedHere);
            chunk.step = Chunk.Step.FREE;
        }
        busy = 0;
        if (buffer != null && !reusable) {
            buffer.neverReuse();
        }
        letGo(reusable);
    }

    private long stage(Operation operation, long length, boolean here, boolean there) {
        if (!sweeping) {
            idleNanos = 0;
            worker.drivers.repeat(sweep);
            sweeping = true;
        }
        ImportedKey key = there ? window.open() : null;
        if (busy == chunks.length || (there && key == null)) {
            return 0;
        }
        if (key != null && key.whyStaged() != null) {
            throw Frames.violation("a staging window that is itself staged");
        }
        if (here && buffer == null) {
            buffer = worker.shares.staging.take(worker.fabric());
        }
        Chunk chunk = freeChunk();
        chunk.begin(operation, length, here ? buffer : null, key);
        if (chunk.isWrite() && here) {
            chunk.startCopy();
        } else if (!chunk.isWrite() && there) {
            askPeer(chunk);
        } else {
            chunk.step = Chunk.Step.WAITING_FOR_LINK;
        }
        busy++;
        owner.schedule();
        return length;
    }

    private Chunk freeChunk() {
        int slot = 0;
        while (chunks[slot].step != Chunk.Step.FREE) {
            slot++;
        }
        return chunks[slot];
    }

    private void awaitCopy(Chunk chunk) {
        if (!chunk.finishCopy(false)) {
            owner.schedule();
        } else if (chunk.isWrite()) {
            cross(chunk);
        } else {
            end(chunk, 0, null);
        }
    }

    /// A link may finish the piece before it returns.
    private void cross(Chunk chunk) {
        chunk.step = Chunk.Step.WAITING_FOR_LINK;
        TransportException refusal = requireNonNull(chunk.transfer.target).refusal(chunk.transfer);
        if (refusal != null) {
            throw refusal;
        }
        chunk.step = Chunk.Step.ON_LINK;
        if (!rails.post(chunk.transfer, 0, chunk.transfer.length)) {
            chunk.step = Chunk.Step.WAITING_FOR_LINK;
        }
    }

    private void askPeer(Chunk chunk) {
        chunk.step = Chunk.Step.AT_PEER;
        owner.sendControl(Frames.STAGING, chunk.slot, chunk.request());
    }

    private void end(Chunk chunk, long value, @Nullable TransportException failure) {
        chunk.step = Chunk.Step.FREE;
        busy--;
        idleNanos = 0;
        worker.countWork();
        operations.pieceDone(chunk.parent.id(), value, failure);
    }

    private @Nullable String whyStaged(LocalRegion local) {
        for (int rail = 0; rail < rails.count(); rail++) {
            Device device = rails.deviceOf(rail);
            String reason = device == null ? null : local.whyUnreachable(device);
            if (reason != null) {
                return reason;
            }
        }
        return null;
    }

    private static @Nullable String whyNoIpc(LocalRegion local, ImportedKey target) {
        MemoryLink.RemoteKey key = target.key();
        return key == null ? requireNonNull(target.whyStaged()) : key.mapFor(requireNonNull(local.gpu()));
    }

    private boolean sweep(long elapsedNanos) {
        idleNanos = busy > 0 || window.isAwaited() ? 0 : idleNanos + elapsedNanos;
        sweeping = idleNanos < IDLE_NANOS;
        if (!sweeping) {
            letGo(true);
        }
        return sweeping;
    }

    private void letGo(boolean reusable) {
        window.close();
        if (buffer != null) {
            worker.shares.staging.give(buffer, reusable);
            buffer = null;
        }
    }
}
