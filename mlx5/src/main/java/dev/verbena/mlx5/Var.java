package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Libc.PROT_READ;
import static dev.verbena.ffi.libc.Libc.PROT_WRITE;
import static dev.verbena.mlx5.binding.DvQueues.MAP_SHARED;

import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.mlx5.binding.DvQueues;
import dev.verbena.mlx5.binding.DvQueues.mlx5dv_var;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context;
import dev.verbena.verbs.internal.Calls;

/// A doorbell page for an emulated virtio device that your own commands make. Thread-safe. It closes with its device.
public final class Var extends Resource {
    private final int pageId;
    private final long registerAddress;

    private Var(VerbsDevice device, long page, long registerAddress, Runnable destroy) {
        super(device, "VAR", page, destroy);
        pageId = mlx5dv_var.page_id.getInt(page);
        this.registerAddress = registerAddress;
    }

    static Var open(Devx devx) {
        try (Undo undo = new Undo()) {
            long page = Advised.create(
                    DvQueues.mlx5dv_alloc_var, "it needs an adapter with virtio emulation", devx.context, 0);
            undo.add(() -> DvQueues.mlx5dv_free_var.call(page));
            long size = mlx5dv_var.length.get(page);
            long descriptor = ibv_context.cmd_fd.get(devx.context);
            long address = Calls.create(
                    Libc.mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, mlx5dv_var.mmap_off.get(page));
            undo.add(() -> Calls.run(Libc.munmap, address, size));
            return new Var(devx.device, page, address, undo.keep());
        }
    }

    /// Returns the number that commands name it by.
    public int pageId() {
        return pageId;
    }

    /// Returns where it is mapped, until it is closed.
    public long registerAddress() {
        return registerAddress;
    }
}
