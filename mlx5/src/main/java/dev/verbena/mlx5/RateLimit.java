package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_PP_ALLOC_FLAGS_DEDICATED_INDEX;

import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.binding.DvQueues;
import dev.verbena.mlx5.binding.DvQueues.mlx5dv_pp;
import dev.verbena.mlx5.binding.FlowIfc.set_pp_rate_limit_context;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.internal.Calls;
import java.util.List;

/// An entry of the packet pacing table, for a send queue that your own commands make. Thread-safe. It closes with
/// its device.
public final class RateLimit extends Resource {
    /// A rate limit's options. Belongs to one thread.
    public static final class Builder {
        private static final long MOST = 0xFFFF_FFFFL;

        private final Devx devx;
        private final Mailbox fields = Mailbox.of(set_pp_rate_limit_context.SIZE);
        private int flags;

        Builder(Devx devx, long kilobitsPerSecond) {
            this.devx = devx;
            fields.set(set_pp_rate_limit_context.rate_limit, Calls.inRange("a rate", kilobitsPerSecond, 1, MOST));
        }

        /// Sets the most bytes that go out back to back. By default the adapter chooses.
        public Builder burst(long bytes) {
            fields.set(set_pp_rate_limit_context.burst_upper_bound, Calls.inRange("a burst", bytes, 1, MOST));
            return this;
        }

        /// Makes the rate more exact for packets of this size. By default it is the MTU.
        public Builder typicalPacketSize(int bytes) {
            fields.set(
                    set_pp_rate_limit_context.typical_packet_size, Calls.inRange("a packet's size", bytes, 1, 0xFFFF));
            return this;
        }

        /// Takes an entry of its own. By default, equal limits share one.
        public Builder dedicated() {
            flags = MLX5DV_PP_ALLOC_FLAGS_DEDICATED_INDEX;
            return this;
        }

        public RateLimit open() {
            return Handles.childOf(devx.device, List.of(), () -> {
                try (Scratch scratch = new Scratch()) {
                    long entry = Advised.create(
                            DvQueues.mlx5dv_pp_alloc,
                            "it needs DEVX, a rate that the adapter can pace, and a free entry in its table",
                            devx.context,
                            fields.size(),
                            scratch.bytes(fields.toBytes()),
                            flags);
                    return new RateLimit(devx.device, entry);
                }
            });
        }
    }

    private final int index;

    private RateLimit(VerbsDevice device, long entry) {
        super(device, "rate limit", entry, () -> DvQueues.mlx5dv_pp_free.call(entry));
        index = mlx5dv_pp.index.getInt(entry);
    }

    /// Returns the number that commands name it by.
    public int index() {
        return index;
    }
}
