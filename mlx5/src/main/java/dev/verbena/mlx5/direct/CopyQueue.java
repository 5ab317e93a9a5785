package dev.verbena.mlx5.direct;

import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_INIT2INIT_QP;

import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.Ifc.cmd_hca_cap;
import dev.verbena.mlx5.Ifc.create_qp_out;
import dev.verbena.mlx5.Ifc.init2init_qp_in;
import dev.verbena.mlx5.Ifc.qpc_ext;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.internal.Internals;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// An RC queue pair with no receive queue, whose send queue also feeds the adapter's DMA engine.
///
/// Belongs to one thread at a time, which must not post once it is closed.
public final class CopyQueue {
    /// The buffer that the engine keeps its own notes in.
    record Scratchpad(int key, long address) {}

    private static final int SCRATCHPAD_SIZE = 64;
    private static final int EXTENDED_SIZE =
            (init2init_qp_in.qpc_data_ext.offset() + init2init_qp_in.qpc_data_ext.width()) / 8;
    private static final int OPTIONAL_MMO = 8;

    public final QueuePair pair;
    private final MemoryRegion memory;
    private final Scratchpad pad;
    private final SendRing ring;

    /// Takes a DEVX completion queue.
    public CopyQueue(Devx devx, ProtectionDomain domain, CompletionQueue completions, int depth) {
        Internals internals = Internals.get();
        try (Undo undo = new Undo()) {
            // The word after the scratchpad is where reads put what nobody looks at.
            memory = domain.allocate(SCRATCHPAD_SIZE + Long.BYTES, withOrdering(devx, MemoryAccess.LOCAL_WRITE));
            undo.add(memory::close);
            pad = new Scratchpad(internals.localKeyOf(memory), memory.segment().address());
            QueuePair.Builder builder = domain.queuePair(QueuePair.Type.RC, completions)
                    .sendQueue(depth, 1)
                    .noReceiveQueue();
            pair = internals.open(builder, options -> new DirectQueuePair(devx, options, Place.Supplies.NONE));
            // The engine may write to the scratchpad for as long as the queue pair exists.
            internals
                    .handleOf(pair)
                    .lifetime()
                    .dependOn(internals.handleOf(memory).lifetime(), pair::close);
            ring = ((DirectQueuePair) internals.rawOf(pair)).sends;
            var _ = undo.keep();
        }
    }

    /// Returns why a device cannot copy, or null if it can.
    public static @Nullable String obstacle(Devx devx) {
        return devx.capabilities().has(cmd_hca_cap.dma_mmo_qp)
                ? null
                : "it has no DMA engine for queue pairs; that needs a BlueField or a recent ConnectX, with recent firmware";
    }

    /// Returns the most that one entry copies.
    public static int largestCopy(Devx devx) {
        long log = devx.capabilities().general().get(cmd_hca_cap.log_dma_mmo_max_size);
        return 1 << (log == 0 ? 30 : Math.min(log, 30));
    }

    /// Adds relaxed ordering, on firmware that takes no key without it.
    public static MemoryAccess[] withOrdering(Devx devx, MemoryAccess... access) {
        return devx.capabilities().has(cmd_hca_cap.mkc_order_write_after_write_ro_only)
                ? Stream.concat(Stream.of(access), Stream.of(MemoryAccess.RELAXED_ORDERING))
                        .toArray(MemoryAccess[]::new)
                : access;
    }

    /// Goes from `RESET` to `INIT`, and turns the engine on, which a reset turns off again.
    public void prepare(int port, int partitionIndex) {
        pair.modify(QueuePairAttributes.to(State.INIT)
                .port(port)
                .partitionIndex(partitionIndex)
                .access(MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE));
        Mailbox command = Mailbox.command(MLX5_CMD_OP_INIT2INIT_QP, EXTENDED_SIZE)
                .set(init2init_qp_in.qpn, pair.number())
                .set(init2init_qp_in.qpc_ext, 1)
                .set(init2init_qp_in.opt_param_mask_95_32, OPTIONAL_MMO)
                .set(qpc_ext.mmo.in(init2init_qp_in.qpc_data_ext), 1);
        Internals.Handle handle = Internals.get().handleOf(pair);
        handle.lifetime()
                .holding(() -> Devx.run(Mlx5dv.mlx5dv_devx_obj_modify, handle.address(), command, create_qp_out.SIZE));
    }

    /// Posts a copy between two local keys, and returns false if the queue is full.
    public boolean copy(long token, int sourceKey, long source, int targetKey, long target, int length) {
        return ring.copy(token, pad, sourceKey, source, targetKey, target, length);
    }

    /// Posts an ordinary read of a peer's first eight bytes, and returns false if the queue is full.
    public boolean readWord(long token, RemoteBuffer word) {
        boolean posted = pair.sends()
                .read(token, word, 0)
                .buffer(memory, SCRATCHPAD_SIZE, Long.BYTES)
                .post();
        pair.sends().clear();
        return posted;
    }

    /// Stops the engine at once, for a caller that keeps the queue pair from being destroyed. It may be closed.
    public void halt() {
        ((DirectQueuePair) Internals.get().rawOf(pair)).halt();
    }

    /// Destroys the queue pair, and then its scratchpad.
    public void close() {
        memory.close();
    }
}
