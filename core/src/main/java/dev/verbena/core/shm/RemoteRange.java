package dev.verbena.core.shm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.verbena.core.memory.SharedFile;
import dev.verbena.core.memory.Slab;
import dev.verbena.core.memory.Verdict;
import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A peer's share: its name for asking the owner, and a direct way to it if one could be had.
final class RemoteRange implements MemoryLink.RemoteKey {
    private static final int NAME_SIZE = Integer.BYTES + Long.BYTES;

    /// From here on libc copies faster than the JVM's own loop.
    private static final int LONG_COPY = 8192;

    private static final MethodHandle MEMMOVE = Libc.memmove.handle();

    final int slot;
    final long secret;
    final long digest;

    private PeerMappings.@Nullable Mapping table;
    private PeerMappings.@Nullable Mapping slab;
    private PeerFiles.@Nullable Name file;
    private @Nullable PeerGpuMemory gpu;

    /// For a file or a GPU it has the length and no memory.
    private MemorySegment share = MemorySegment.NULL;

    private long offset;
    private boolean writable;
    private boolean direct;

    /// Opens a share from its descriptor. A `process` of 0 means that the owner's memory must not be opened, so every
    /// access goes to the owner as a request.
    RemoteRange(PeerMappings mappings, int process, byte[] descriptor) {
        Decoder in = new Decoder(descriptor);
        slot = in.int32();
        secret = in.int64();
        digest = ShmDevice.digestOf(descriptor);
        try {
            direct = process != 0 && descriptor.length > NAME_SIZE && open(mappings, process, in);
        } catch (IOException closedOrRefused) {
            // The owner can still be asked, and knows best why not.
        } finally {
            if (!direct) {
                release();
            }
        }
    }

    /// Returns whether [#apply] can be used, as long as nothing else is asked of the files first.
    boolean isDirect(PeerFiles files) {
        direct = direct && (file == null || files.find(file) != null);
        return direct;
    }

    /// Carries out a piece, which the caller has announced to the owner's [CopyWatch]. Returns what an atomic
    /// found.
    ///
    /// @throws dev.verbena.TransportException if the share does not allow it
    long apply(Transfer transfer, long from, long length, PeerFiles files) {
        Transfer.Kind kind = transfer.kind();
        long there = transfer.remoteOffset() + from;
        require(
                isOpen()
                        ? Verdict.on(share, writable, there, length, kind != Transfer.Kind.READ, kind.isAtomic())
                        : Verdict.NO_SUCH_SHARE);
        if (gpu != null) {
            gpu.copy(transfer, from, length);
            require(kind == Transfer.Kind.WRITE || isOpen() ? Verdict.OK : Verdict.NO_SUCH_SHARE);
            return 0;
        }
        if (kind.isAtomic()) {
            return Verdict.applyAtomic(
                    share, there, kind == Transfer.Kind.FETCH_AND_ADD, transfer.operand(), transfer.expected());
        }
        MemorySegment local = transfer.local().segment();
        long here = Objects.checkFromIndexSize(transfer.localOffset() + from, length, local.byteSize());
        if (kind == Transfer.Kind.WRITE) {
            copy(local, here, share, there, length);
            return 0;
        }
        if (file == null) {
            copy(share, there, local, here, length);
        } else if (!requireNonNull(files.find(file)).read(offset + there, local, here, length)) {
            require(Verdict.FILE_SHRANK);
        }
        // If this process was stopped meanwhile, the owner may have given up waiting and stored other bytes.
        VarHandle.acquireFence();
        require(isOpen() ? Verdict.OK : Verdict.NO_SUCH_SHARE);
        return 0;
    }

    @Override
    public @Nullable String mapFor(GpuRange local) {
        return gpu == null || !direct ? MemoryLink.RemoteKey.super.mapFor(local) : gpu.mapFor(local);
    }

    @Override
    public boolean isWorthKeeping() {
        return true;
    }

    @Override
    public void release() {
        Stream.of(table, slab).filter(Objects::nonNull).forEach(PeerMappings.Mapping::release);
        if (gpu != null) {
            gpu.close();
        }
        table = null;
        slab = null;
    }

    private boolean isOpen() {
        return RingLayout.getVolatile(requireNonNull(table).segment.address() + (long) slot * Long.BYTES) == digest;
    }

    private boolean open(PeerMappings mappings, int process, Decoder in) throws IOException {
        table = mappings.map(process, SharedFile.Ticket.decode(in), ShmDevice.TABLE_PURPOSE);
        long length = in.int64();
        writable = in.int8() != 0;
        int place = in.int8();
        offset = in.int64();
        if (slot < 0 || slot >= table.segment.byteSize() / Long.BYTES || !isOpen() || offset < 0 || length < 1) {
            return false;
        }
        if (place == ShmDevice.IN_FILE && !writable) {
            file = new PeerFiles.Name(new String(in.bytes(), UTF_8), in.text());
            share = RawMemory.ALL.asSlice(0, length);
            return true;
        }
        if (place == ShmDevice.IN_GPU) {
            gpu = new PeerGpuMemory(in.bytes(), offset, length);
            share = RawMemory.ALL.asSlice(0, length);
            return true;
        }
        if (place != ShmDevice.IN_SLAB) {
            return false;
        }
        slab = mappings.map(process, SharedFile.Ticket.decode(in), Slab.PURPOSE);
        if (length > slab.segment.byteSize() - offset) {
            return false;
        }
        share = slab.segment.asSlice(offset, length);
        return true;
    }

    private static void require(int verdict) {
        if (verdict != Verdict.OK) {
            throw Verdict.refusal(verdict);
        }
    }

    /// The caller has checked both ranges, and the engine keeps the local region open until the piece is done.
    private static void copy(MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long length) {
        if (length < LONG_COPY) {
            MemorySegment.copy(from, fromOffset, to, toOffset, length);
            return;
        }
        try {
            var _ = (long) MEMMOVE.invokeExact(to.address() + toOffset, from.address() + fromOffset, length);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }
}
