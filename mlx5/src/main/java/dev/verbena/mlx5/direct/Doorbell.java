package dev.verbena.mlx5.direct;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_UAR_ALLOC_TYPE_BF;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_UAR_ALLOC_TYPE_NC;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_SEND_WQE_BB;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.mlx5.binding.Ifc.cmd_hca_cap;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_uar;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.internal.Calls;

/// The register that tells the device of new work. Belongs to one thread at a time.
///
/// BlueFlame needs a register to itself. The device has few, so further queues share one that takes only
/// single stores, which need no lock.
public final class Doorbell {
    private static final int MOST_BLUE_FLAME = 32;

    final int page;
    final long register;

    /// The two halves of a BlueFlame register take turns. 0 for the shared one.
    private final int half;

    private int offset;

    private Doorbell(long uar, int half) {
        page = mlx5dv_devx_uar.page_id.getInt(uar);
        register = mlx5dv_devx_uar.reg_addr.get(uar);
        this.half = half;
    }

    /// Returns the context's one uncached register, which libmlx5 frees with the context.
    static Doorbell shared(Devx devx) {
        return new Doorbell(Calls.create(Mlx5dv.mlx5dv_devx_alloc_uar, devx.context, MLX5DV_UAR_ALLOC_TYPE_NC), 0);
    }

    /// Returns a BlueFlame register if one can be had. Virtual machines often have no write combining.
    static Doorbell best(Devx devx, Undo undo) {
        Mailbox limits = devx.capabilities().general();
        if (devx.blueFlameRegisters.incrementAndGet() <= MOST_BLUE_FLAME && limits.get(cmd_hca_cap.bf) != 0) {
            long uar = Calls.attempt(Mlx5dv.mlx5dv_devx_alloc_uar, devx.context, MLX5DV_UAR_ALLOC_TYPE_BF);
            if (uar > 0) {
                undo.add(() -> {
                    Mlx5dv.mlx5dv_devx_free_uar.call(uar);
                    devx.blueFlameRegisters.decrementAndGet();
                });
                return new Doorbell(uar, (1 << limits.get(cmd_hca_cap.log_bf_reg_size)) / 2);
            }
        }
        devx.blueFlameRegisters.decrementAndGet();
        return shared(devx);
    }

    /// Announces the entries up to one, whose record is already stored.
    ///
    /// @param at the entry's offset in a ring of `mask + 1` bytes
    /// @param bytes its size in whole blocks if it is the only new one, or else 0
    void ring(long ring, int mask, int at, int bytes) {
        long target = register + offset;
        Barrier.stores();
        if (bytes == 0 || bytes > half) {
            Ring.toRegister(target, RawMemory.getLong(ring + at));
        } else {
            copyBlock(target, ring + at);
            for (int done = MLX5_SEND_WQE_BB; done < bytes; done += MLX5_SEND_WQE_BB) {
                copyBlock(target + done, ring + ((at + done) & mask));
            }
        }
        // Otherwise the stores could wait in this core's write-combining buffer.
        Barrier.stores();
        offset ^= half;
    }

    private static void copyBlock(long target, long block) {
        for (int i = 0; i < MLX5_SEND_WQE_BB; i += Long.BYTES) {
            Ring.toRegister(target + i, RawMemory.getLong(block + i));
        }
    }
}
