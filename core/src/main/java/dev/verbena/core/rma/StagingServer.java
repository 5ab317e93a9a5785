package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.memory.GpuShare;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.LocalShare;
import dev.verbena.core.memory.ServedRequests;
import dev.verbena.core.memory.StagingBuffers;
import dev.verbena.core.memory.Verdict;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Transfer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// Copies between this side's GPUs and the window that one peer has opened. See [StagingFrames].
final class StagingServer {
    private final RemoteMemory.Owner owner;
    private final DefaultWorker worker;
    private final @Nullable GpuShare[] sources = new GpuShare[StagingBuffers.SLOTS];
    private final GpuRange.@Nullable Copy[] copies = new GpuRange.Copy[StagingBuffers.SLOTS];
    private @Nullable LocalRegion buffer;
    private @Nullable Share window;
    private int copying;

    StagingServer(RemoteMemory.Owner owner, DefaultWorker worker) {
        this.owner = owner;
        this.worker = worker;
    }

    void onOpen() {
        if (window != null) {
            throw Frames.violation("it opened two staging windows");
        }
        try {
            buffer = worker.shares.staging.take(worker.fabric());
            // Another peer's bytes may be in it.
            buffer.segment().fill((byte) 0);
            window = buffer.share(Access.READ_WRITE);
            worker.sockets.addUrgent(1);
            send(0, StagingFrames.of(StagingFrames.WINDOW).bytes(window.key()));
        } catch (TransportException e) {
            close();
            send(0, StagingFrames.of(StagingFrames.NO_WINDOW).text(Failures.reason(e)));
        }
    }

    void onRequest(int slot, Decoder body) {
        int code = body.int8();
        if (window == null
                || code >= ServedRequests.KINDS.size()
                || slot < 0
                || slot >= copies.length
                || copies[slot] != null) {
            throw Frames.violation("a staged request of no known kind, or for a slot that it does not have");
        }
        Transfer.Kind kind = ServedRequests.KINDS.get(code);
        LocalShare share = worker.shares.find(body.int64());
        long offset = body.int64();
        long operand = body.int64();
        long expected = body.int64();
        long length = kind.isAtomic() ? Long.BYTES : operand;
        if (length < 1 || length > StagingBuffers.SLOT_SIZE) {
            throw Frames.violation("a staged request of " + length + " bytes");
        }
        GpuShare source = share == null ? null : share.gpu();
        int verdict = source == null ? Verdict.NO_SUCH_SHARE : source.check(kind, offset, length);
        if (source == null || verdict != Verdict.OK) {
            reply(slot, verdict, 0);
            return;
        }
        MemorySegment place = requireNonNull(buffer).segment().asSlice((long) slot * StagingBuffers.SLOT_SIZE, length);
        try {
            source.range.pin(buffer);
            if (kind.isAtomic()) {
                var found = source.applyAtomic(place, offset, kind == Transfer.Kind.FETCH_AND_ADD, operand, expected);
                reply(slot, found == null ? Verdict.NO_SUCH_SHARE : Verdict.OK, found == null ? 0 : found.value());
            } else {
                begin(slot, source, source.start(kind == Transfer.Kind.WRITE, offset, place.address(), length));
            }
        } catch (RuntimeException e) {
            gpuFailed(slot, e);
        }
    }

    /// Answers for the copies that are done. Nothing announces the end of one, and each is short, so it polls.
    void advance() {
        for (int slot = 0; copying > 0 && slot < copies.length; slot++) {
            finish(slot, false);
        }
        if (copying > 0) {
            owner.schedule();
        }
    }

    /// Takes the window back.
    void close() {
        for (int slot = 0; slot < copies.length; slot++) {
            finish(slot, true);
        }
        if (window != null) {
            worker.sockets.addUrgent(-1);
            window.close();
        }
        if (buffer != null) {
            worker.shares.staging.give(buffer, window == null || window.isRevoked());
        }
        window = null;
        buffer = null;
    }

    private void begin(int slot, GpuShare source, GpuRange.@Nullable Copy copy) {
        if (copy == null) {
            reply(slot, Verdict.NO_SUCH_SHARE, 0);
            return;
        }
        sources[slot] = source;
        copies[slot] = copy;
        copying++;
    }

    private void finish(int slot, boolean wait) {
        GpuRange.Copy copy = copies[slot];
        if (copy == null) {
            return;
        }
        try {
            int verdict = requireNonNull(sources[slot]).finish(copy, wait);
            if (verdict < 0) {
                return;
            }
            reply(slot, verdict, 0);
        } catch (RuntimeException e) {
            gpuFailed(slot, e);
        }
        worker.countWork();
        copies[slot] = null;
        sources[slot] = null;
        copying--;
    }

    private void reply(int slot, int verdict, long value) {
        send(slot, StagingFrames.of(StagingFrames.REPLY).int8(verdict).int64(value));
    }

    private void gpuFailed(int slot, RuntimeException cause) {
        send(slot, StagingFrames.of(StagingFrames.GPU_FAILED).text(Failures.reason(cause)));
    }

    private void send(int slot, Encoder body) {
        owner.sendControl(Frames.STAGING, slot, body);
    }
}
