package dev.verbena.mlx5;

import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_uar;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.VerbsDevice;

/// A doorbell register, for a queue that your own commands make. Thread-safe. It closes with its device.
public final class Uar extends Resource {
    /// How the processor writes to it.
    public enum Type {
        /// Write-combining, and this object's alone.
        BLUE_FLAME,
        /// Uncached, and shared by the whole device.
        UNCACHED
    }

    private final int pageId;
    private final long registerAddress;

    Uar(VerbsDevice device, long uar) {
        super(device, "UAR", uar, () -> Mlx5dv.mlx5dv_devx_free_uar.call(uar));
        pageId = mlx5dv_devx_uar.page_id.getInt(uar);
        registerAddress = mlx5dv_devx_uar.reg_addr.get(uar);
    }

    /// Returns the number that commands name it by.
    public int pageId() {
        return pageId;
    }

    /// Returns where it is mapped, for as long as the device is open.
    public long registerAddress() {
        return registerAddress;
    }
}
