package dev.verbena.core.shm;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.memory.SharedFile;
import dev.verbena.core.memory.SharedPages;
import dev.verbena.core.memory.Verdict;
import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// A peer's share: its name for asking the owner, and a mapping of it if one could be had.
final class RemoteRange implements MemoryLink.RemoteKey {
    private static final int NAME_SIZE = Integer.BYTES + Long.BYTES;

    /// From here on libc copies faster than the JVM's own loop.
    private static final int LONG_COPY = 8192;

    private static final MethodHandle MEMMOVE = Libc.memmove.handle();

    private record Mapped(Pages pages, MemorySegment whole, MemorySegment share, int slot, boolean writable) {}

    final int slot;
    final long secret;
    private final @Nullable Mapped mapped;

    RemoteRange(int process, byte[] descriptor) {
        Decoder in = new Decoder(descriptor);
        slot = in.int32();
        secret = in.int64();
        mapped = process != 0 && descriptor.length > NAME_SIZE ? map(process, in) : null;
    }

    boolean isMapped() {
        return mapped != null;
    }

    /// Carries out a piece on the mapping, and returns what an atomic found.
    ///
    /// @throws dev.verbena.TransportException if the share does not allow it
    long apply(Transfer transfer, long offset, long length) {
        Mapped map = requireNonNull(mapped);
        Transfer.Kind kind = transfer.kind();
        long there = transfer.remoteOffset() + offset;
        boolean atomic = kind != Transfer.Kind.READ && kind != Transfer.Kind.WRITE;
        int verdict = SharedPages.isOpen(map.whole(), map.slot(), secret)
                ? Verdict.on(map.share(), map.writable(), there, length, kind != Transfer.Kind.READ, atomic)
                : Verdict.NO_SUCH_SHARE;
        if (verdict != Verdict.OK) {
            throw Verdict.refusal(verdict);
        }
        if (atomic) {
            return Verdict.applyAtomic(
                    map.share(), there, kind == Transfer.Kind.FETCH_AND_ADD, transfer.operand(), transfer.expected());
        }
        if (kind == Transfer.Kind.READ) {
            copy(map.share(), there, transfer.local().segment(), transfer.localOffset() + offset, length);
        } else {
            copy(transfer.local().segment(), transfer.localOffset() + offset, map.share(), there, length);
        }
        return 0;
    }

    @Override
    public void release() {
        if (mapped != null) {
            mapped.pages().free();
        }
    }

    /// The engine keeps the local region open until the piece is done.
    private static void copy(MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long length) {
        if (length < LONG_COPY) {
            MemorySegment.copy(from, fromOffset, to, toOffset, length);
            return;
        }
        Objects.checkFromIndexSize(fromOffset, length, from.byteSize());
        Objects.checkFromIndexSize(toOffset, length, to.byteSize());
        try {
            var _ = (long) MEMMOVE.invokeExact(to.address() + toOffset, from.address() + fromOffset, length);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// Whatever keeps it from being mapped, the owner can still be asked, and knows best why not.
    private static @Nullable Mapped map(int process, Decoder in) {
        SharedFile.Ticket ticket = SharedFile.Ticket.decode(in);
        int slot = in.int16();
        long offset = in.int64();
        long length = in.int64();
        boolean writable = in.int8() != 0;
        try {
            Pages pages = SharedFile.map(process, ticket, SharedPages.PURPOSE, writable);
            MemorySegment data = SharedPages.dataOf(pages.segment());
            if (offset >= 0 && length > 0 && length <= data.byteSize() - offset) {
                return new Mapped(pages, pages.segment(), data.asSlice(offset, length), slot, writable);
            }
            pages.free();
            return null;
        } catch (IOException closedOrRefused) {
            return null;
        }
    }
}
