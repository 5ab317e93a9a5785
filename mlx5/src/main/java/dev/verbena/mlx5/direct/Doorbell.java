package dev.verbena.mlx5.direct;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_UAR_ALLOC_TYPE_BF;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_UAR_ALLOC_TYPE_NC;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_SEND_WQE_BB;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.Ifc.cmd_hca_cap;
import dev.verbena.mlx5.Mailbox;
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

    /// The size of half the register, in 64-byte lines. Posts alternate between the halves of a BlueFlame register. The
    /// shared register has no halves.
    private final int half;

    private long nextLine;
    private final long bothLines;

    private Doorbell(long uar, int half) {
        page = mlx5dv_devx_uar.page_id.getInt(uar);
        register = mlx5dv_devx_uar.reg_addr.get(uar);
        this.half = half / MLX5_SEND_WQE_BB;
        nextLine = register / MLX5_SEND_WQE_BB;
        bothLines = 2 * nextLine + this.half;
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
    /// @param ring the number of the first line of a ring of `mask + 1` blocks
    /// @param blocks the entry's size if it is the only new one, or else 0
    void ring(long ring, int mask, int counter, int blocks) {
        long line = takeLine();
        long target = Ring.line(line);
        long entry = Ring.line(ring + (counter & mask));
        Barrier.stores();
        if (blocks == 0 || blocks > half) {
            Ring.toRegister(target, RawMemory.getLong(entry));
            // Otherwise the store could wait in this core's write-combining buffer.
            Barrier.stores();
            return;
        }
        copyBlock(target, entry);
        for (int i = 1; i < blocks; i++) {
            copyBlock(Ring.line(line + i), Ring.line(ring + ((counter + i) & mask)));
        }
        Barrier.afterWholeLines();
    }

    /// Announces one new entry, whose record is already stored, without reading it back from the ring.
    void ring(Block block, long firstWord) {
        long target = Ring.line(takeLine());
        Barrier.stores();
        if (half == 0) {
            Ring.toRegister(target, firstWord);
            Barrier.stores();
        } else {
            block.writeTo(target, firstWord);
            Barrier.afterWholeLines();
        }
    }

    private long takeLine() {
        long line = nextLine;
        nextLine = bothLines - line;
        return line;
    }

    /// Unrolled by hand, since the JIT leaves a loop of ordered stores as it is.
    private static void copyBlock(long target, long block) {
        copyUnit(target, block);
        copyUnit(target + 16, block + 16);
        copyUnit(target + 32, block + 32);
        copyUnit(target + 48, block + 48);
    }

    private static void copyUnit(long target, long unit) {
        long first = RawMemory.getLong(unit);
        long second = RawMemory.getLong(unit + 8);
        Ring.toRegister(target, first);
        Ring.toRegister(target + 8, second);
    }
}
