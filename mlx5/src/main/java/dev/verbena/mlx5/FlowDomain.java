package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_DOMAIN_SYNC_FLAGS_HW;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_DOMAIN_SYNC_FLAGS_MEM;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_DOMAIN_SYNC_FLAGS_SW;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_DOMAIN_TYPE_FDB;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_DOMAIN_TYPE_NIC_RX;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_DOMAIN_TYPE_NIC_TX;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_TABLE_TYPE_FDB;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_TABLE_TYPE_NIC_RX;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_TABLE_TYPE_NIC_TX;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.mlx5.binding.Stdio;
import dev.verbena.mlx5.binding.Steering;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.internal.Calls;
import java.util.List;

/// The steering tables of one point on a frame's way. Thread-safe. Closing it closes its tables. It closes with its
/// device.
public final class FlowDomain extends Resource {
    /// Where the frames are seen.
    public enum Type {
        RECEIVE(MLX5DV_DR_DOMAIN_TYPE_NIC_RX, MLX5DV_FLOW_TABLE_TYPE_NIC_RX),
        TRANSMIT(MLX5DV_DR_DOMAIN_TYPE_NIC_TX, MLX5DV_FLOW_TABLE_TYPE_NIC_TX),
        /// The adapter's embedded switch, on the function that manages it.
        SWITCH(MLX5DV_DR_DOMAIN_TYPE_FDB, MLX5DV_FLOW_TABLE_TYPE_FDB);

        final int tableType;
        private final int code;

        Type(int code, int tableType) {
            this.code = code;
            this.tableType = tableType;
        }
    }

    static final String SOFTWARE_STEERING = "software steering, which ConnectX-5 and later have";

    final SharedActions actions;

    private FlowDomain(VerbsDevice device, long domain) {
        super(device, "flow domain", domain, () -> Calls.run(Steering.mlx5dv_dr_domain_destroy, domain));
        actions = new SharedActions(domain);
    }

    static FlowDomain open(Devx devx, Type type) {
        return new FlowDomain(
                devx.device,
                Advised.create(
                        Steering.mlx5dv_dr_domain_create, "steering needs an Ethernet port", devx.context, type.code));
    }

    /// Opens a table. Frames begin in the root table, at level 0, and reach any other only [by a
    /// rule][FlowAction#toTable].
    ///
    /// @throws dev.verbena.verbs.VerbsException that is not supported, above level 0 with no software steering
    public FlowTable openTable(int level) {
        Calls.inRange("a table's level", level, 0, Integer.MAX_VALUE);
        return Handles.childOf(device, List.of(this), () -> {
            long table = Advised.create(
                    Steering.mlx5dv_dr_table_create, "a level above 0 needs " + SOFTWARE_STEERING, handle, level);
            return new FlowTable(this, table, level);
        });
    }

    /// Waits until the adapter applies every rule that was added or closed above level 0, and gives back the
    /// device memory that closed rules had. Changes to a root table never need it.
    public void sync() {
        int everything =
                MLX5DV_DR_DOMAIN_SYNC_FLAGS_SW | MLX5DV_DR_DOMAIN_SYNC_FLAGS_HW | MLX5DV_DR_DOMAIN_SYNC_FLAGS_MEM;
        lifetime.holding(() -> {
            Advised.run(Steering.mlx5dv_dr_domain_sync, "it needs " + SOFTWARE_STEERING, handle, everything);
            return this;
        });
    }

    /// Says whether unused device memory goes back to the system. By default it is kept for later rules.
    public void reclaimDeviceMemory(boolean reclaim) {
        lifetime.holding(
                () -> Calls.attempt(Steering.mlx5dv_dr_domain_set_reclaim_device_memory, handle, reclaim ? 1 : 0));
    }

    /// Returns libmlx5's listing of the tables, and of the matchers and rules above level 0, as comma-separated lines.
    public String dump() {
        try (Scratch scratch = new Scratch();
                Undo undo = new Undo()) {
            long text = scratch.int64(0);
            long stream = Calls.create(Stdio.open_memstream, text, scratch.int64(0));
            undo.add(() -> Libc.free.call(RawMemory.getLong(text)));
            long status;
            try {
                status = lifetime.holding(() -> Calls.attempt(Steering.mlx5dv_dump_dr_domain, stream, handle));
            } finally {
                Calls.run(Stdio.fclose, stream);
            }
            Calls.check("mlx5dv_dump_dr_domain", Math.min(status, 0));
            return RawMemory.getString(RawMemory.getLong(text));
        }
    }
}
