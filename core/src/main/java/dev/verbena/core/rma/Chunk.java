package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.ServedRequests;
import dev.verbena.core.memory.StagingBuffers;
import dev.verbena.core.memory.Verdict;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Transfer;
import org.jspecify.annotations.Nullable;

/// Part of a staged operation, in one slot of the local buffer, of the peer's window, or of both.
///
/// A write is copied from the GPU, crosses the link, and is copied by the peer. A read goes the other way. The
/// steps at an end that needs no staging are left out, and an atomic is only the peer's step.
final class Chunk {
    enum Step {
        FREE,
        COPYING,
        WAITING_FOR_LINK,
        ON_LINK,
        AT_PEER
    }

    final int slot;

    /// What the link sees.
    final Operation transfer;

    Step step = Step.FREE;
    Operation parent;

    /// From the start of the parent.
    long offset;

    boolean stagedHere;
    boolean stagedThere;
    private GpuRange.@Nullable Copy copy;

    Chunk(int slot, int id) {
        this.slot = slot;
        transfer = new Operation(id);
        parent = transfer;
    }

    /// Takes the local buffer and the peer's window, each null if that end needs none.
    void begin(Operation whole, long length, @Nullable LocalRegion buffer, @Nullable ImportedKey window) {
        parent = whole;
        offset = whole.posted;
        stagedHere = buffer != null;
        stagedThere = window != null;
        long place = (long) slot * StagingBuffers.SLOT_SIZE;
        transfer.aim(
                whole.kind,
                window != null ? window : requireNonNull(whole.target),
                stagedThere ? place : whole.remoteOffset + offset,
                length);
        transfer.region = stagedHere ? buffer : whole.region;
        transfer.localOffset = stagedHere ? place : whole.localOffset + offset;
    }

    boolean isWrite() {
        return parent.kind == Transfer.Kind.WRITE;
    }

    /// Starts the copy between the GPU and the local buffer.
    void startCopy() {
        GpuRange gpu = requireNonNull(requireNonNull(parent.region).gpu());
        LocalRegion buffer = requireNonNull(transfer.region);
        long host = buffer.segment().address() + transfer.localOffset;
        try {
            gpu.pin(buffer);
            copy = isWrite()
                    ? gpu.startRead(parent.localOffset + offset, host, transfer.length)
                    : gpu.startWrite(parent.localOffset + offset, host, transfer.length);
        } catch (RuntimeException e) {
            throw Verdict.gpuFailure(e);
        }
        step = Step.COPYING;
    }

    /// Ends the copy if it is done, and returns whether it was. If this throws, it has ended too.
    boolean finishCopy(boolean wait) {
        GpuRange.Copy pending = requireNonNull(copy);
        boolean ended = true;
        try {
            if (wait) {
                pending.await();
            }
            ended = wait || pending.isDone();
            return ended;
        } catch (RuntimeException e) {
            throw Verdict.gpuFailure(e);
        } finally {
            if (ended) {
                copy = null;
                pending.release();
            }
        }
    }

    /// Returns the body of the frame that asks the peer for its step.
    Encoder request() {
        return StagingFrames.of(StagingFrames.REQUEST)
                .int8(ServedRequests.KINDS.indexOf(parent.kind))
                .int64(requireNonNull(parent.target).claims.secret())
                .int64(parent.remoteOffset + offset)
                .int64(parent.kind.isAtomic() ? parent.operand : transfer.length)
                .int64(parent.expected);
    }
}
