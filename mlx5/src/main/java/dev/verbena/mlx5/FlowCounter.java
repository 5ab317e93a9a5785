package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.FlowIfc.MLX5_CMD_OP_ALLOC_FLOW_COUNTER;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_CMD_OP_QUERY_FLOW_COUNTER;

import dev.verbena.mlx5.binding.FlowIfc.alloc_flow_counter_in;
import dev.verbena.mlx5.binding.FlowIfc.alloc_flow_counter_out;
import dev.verbena.mlx5.binding.FlowIfc.query_flow_counter_in;
import dev.verbena.mlx5.binding.FlowIfc.query_flow_counter_out;
import dev.verbena.mlx5.binding.FlowIfc.traffic_counter;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.VerbsDevice;

/// Counts the frames of the rules that [name it][FlowAction#count]. Thread-safe. Closing it closes those rules. It
/// closes with its device.
public final class FlowCounter extends Resource {
    /// What was counted since the counter was opened. Immutable.
    public record Totals(long frames, long bytes) {}

    private final long id;

    private FlowCounter(VerbsDevice device, Devx.Created created) {
        super(device, "flow counter", created.handle(), created::destroy);
        id = created.reply().get(alloc_flow_counter_out.flow_counter_id);
    }

    static FlowCounter open(Devx devx) {
        Mailbox command = Mailbox.command(MLX5_CMD_OP_ALLOC_FLOW_COUNTER, alloc_flow_counter_in.SIZE);
        return new FlowCounter(devx.device, devx.create(command, alloc_flow_counter_out.SIZE));
    }

    /// Asks the firmware, which takes too long for a data path.
    public Totals read() {
        Mailbox command = Mailbox.command(MLX5_CMD_OP_QUERY_FLOW_COUNTER, query_flow_counter_in.SIZE)
                .set(query_flow_counter_in.flow_counter_id, id);
        int replySize = query_flow_counter_out.SIZE + traffic_counter.SIZE;
        Mailbox totals = lifetime.holding(() -> Devx.run(Mlx5dv.mlx5dv_devx_obj_query, handle, command, replySize))
                .part(new MailboxField(Byte.SIZE * query_flow_counter_out.SIZE, Byte.SIZE * traffic_counter.SIZE));
        return new Totals(totals.get(traffic_counter.packets), totals.get(traffic_counter.octets));
    }
}
