package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_FLAGS_ASO_CT_DIRECTION_INITIATOR;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_FLAGS_ASO_CT_DIRECTION_RESPONDER;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_FLAGS_ASO_FIRST_HIT_SET;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_GREEN;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_RED;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_UNDEFINED;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_YELLOW;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_COUNTERS_DEVX;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_DEFAULT_MISS;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_DEST_DEVX;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_DEST_IBV_QP;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_DROP;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L3_TUNNEL;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L3_TUNNEL_TO_L2;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_TAG;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CFunction;
import dev.verbena.mlx5.binding.Steering;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.internal.Calls;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What a rule does with its frames. Immutable. It is only a description, with nothing to close: a rule keeps alive
/// the objects that its actions name, and rules of one domain share the device's copy of equal actions.
///
/// A root table cannot push or pop tags, meter, sample, run ASO operations or send to a port.
public final class FlowAction {
    /// What to do with an entry of an ASO object.
    public enum Aso {
        READ_FIRST_HIT(0),
        SET_FIRST_HIT(MLX5DV_DR_ACTION_FLAGS_ASO_FIRST_HIT_SET),
        /// Meters a frame that has no colour yet.
        METER(MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_UNDEFINED),
        METER_GREEN(MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_GREEN),
        METER_YELLOW(MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_YELLOW),
        METER_RED(MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_RED),
        /// Tracks a segment from the side that opened the TCP connection.
        TRACK_INITIATOR(MLX5DV_DR_ACTION_FLAGS_ASO_CT_DIRECTION_INITIATOR),
        TRACK_RESPONDER(MLX5DV_DR_ACTION_FLAGS_ASO_CT_DIRECTION_RESPONDER);

        private final int flags;

        Aso(int flags) {
            this.flags = flags;
        }
    }

    private static final int ETHERNET_HEADER = 14;
    private static final int TAGGED_HEADER = 18;
    private static final int LONGEST_HEADER = 1023;

    final List<Action> steps;

    private FlowAction(List<Action> steps) {
        this.steps = steps;
    }

    private FlowAction(Action step) {
        this(List.of(step));
    }

    public static FlowAction drop() {
        return basic(Steering.mlx5dv_dr_action_create_drop, MLX5DV_FLOW_ACTION_DROP, 0, null);
    }

    /// Sends the frame where it would go if no rule took it.
    public static FlowAction miss() {
        return basic(Steering.mlx5dv_dr_action_create_default_miss, MLX5DV_FLOW_ACTION_DEFAULT_MISS, 0, null);
    }

    /// Marks a received frame with a 24-bit tag, which a completion queue with [CompletionFeature#FLOW_TAGS] reports.
    public static FlowAction tag(int value) {
        int tag = Calls.inRange("a tag", value, 0, 0xFF_FFFF);
        return basic(Steering.mlx5dv_dr_action_create_tag, MLX5DV_FLOW_ACTION_TAG, tag, null);
    }

    public static FlowAction count(FlowCounter counter) {
        requireNonNull(counter, "counter");
        return basic(Steering.mlx5dv_dr_action_create_flow_counter, MLX5DV_FLOW_ACTION_COUNTERS_DEVX, 0, counter);
    }

    /// Delivers the frame to a raw packet queue pair.
    public static FlowAction toQueue(QueuePair pair) {
        if (pair.type() != QueuePair.Type.RAW_PACKET) {
            throw new IllegalArgumentException("frames go to a queue pair of type RAW_PACKET, not " + pair.type());
        }
        return basic(Steering.mlx5dv_dr_action_create_dest_ibv_qp, MLX5DV_FLOW_ACTION_DEST_IBV_QP, 0, pair);
    }

    /// Delivers the frame to a TIR that your own command made.
    public static FlowAction toTir(DevxObject tir) {
        requireNonNull(tir, "tir");
        return basic(Steering.mlx5dv_dr_action_create_dest_devx_tir, MLX5DV_FLOW_ACTION_DEST_DEVX, 0, tir);
    }

    /// Goes on in a table of the same domain, at a higher level.
    public static FlowAction toTable(FlowTable table) {
        return new FlowAction(new Action.ToTable(table.requireReachable()));
    }

    /// Sends the frame out by a port of the switch.
    public static FlowAction toVport(int number) {
        return new FlowAction(new Action.ToPort(
                Steering.mlx5dv_dr_action_create_dest_vport, Calls.inRange("a vport's number", number, 0, 0xFFFF)));
    }

    /// Sends the frame out by the switch's port that a port of the verbs device stands for. They count from 1.
    public static FlowAction toPort(int number) {
        return new FlowAction(new Action.ToPort(
                Steering.mlx5dv_dr_action_create_dest_ib_port, Calls.inRange("a port's number", number, 1, 0xFFFF)));
    }

    /// Sends a copy to each of two or more queues, tables or ports. One may be `encapsulate(header).then(...)`.
    public static FlowAction toAll(FlowAction... destinations) {
        Calls.inRange("the number of destinations", destinations.length, 2, 0xFFFF);
        List<List<Action>> all = Stream.of(destinations).map(each -> each.steps).toList();
        if (!all.stream().allMatch(FlowAction::isCopyable)) {
            throw new IllegalArgumentException(
                    "a copy goes to one queue, TIR, table or port, or misses, after at most an encapsulation");
        }
        return new FlowAction(new Action.ToAll(all));
    }

    /// Overwrites a field. Keep a rule's edits next to each other, since together they are one action.
    public static FlowAction set(FlowField field, long value) {
        return new FlowAction(HeaderEdits.set(field, value));
    }

    /// Adds to a field, and wraps around. The amount may be negative.
    public static FlowAction add(FlowField field, int amount) {
        return new FlowAction(HeaderEdits.add(field, amount));
    }

    /// Copies as many low bits as the narrower field has.
    public static FlowAction copy(FlowField from, FlowField to) {
        return new FlowAction(HeaderEdits.copy(from, to));
    }

    /// Adds an 802.1Q tag.
    public static FlowAction pushVlan(int id, int priority) {
        return pushTag(0x8100, id, priority);
    }

    /// Adds an 802.1ad tag.
    public static FlowAction pushServiceVlan(int id, int priority) {
        return pushTag(0x88a8, id, priority);
    }

    public static FlowAction popVlan() {
        return new FlowAction(new Action.PopVlan());
    }

    /// Puts the whole frame behind a tunnel's headers, as VXLAN does.
    public static FlowAction encapsulate(byte[] headers) {
        Calls.inRange("the headers' size", headers.length, ETHERNET_HEADER, LONGEST_HEADER);
        return reformat(MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL, headers);
    }

    /// Replaces the frame's Ethernet header with a tunnel's headers, as IP in GRE does.
    public static FlowAction encapsulatePacket(byte[] headers) {
        Calls.inRange("the headers' size", headers.length, ETHERNET_HEADER, LONGEST_HEADER);
        return reformat(MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L3_TUNNEL, headers);
    }

    /// Takes the frame out of a tunnel.
    public static FlowAction decapsulate() {
        return reformat(MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2, new byte[0]);
    }

    /// Takes a packet out of a tunnel, and gives it an Ethernet header.
    public static FlowAction decapsulatePacket(byte[] ethernetHeader) {
        // libmlx5 copies it to a buffer on its stack without looking at the size.
        if (ethernetHeader.length != ETHERNET_HEADER && ethernetHeader.length != TAGGED_HEADER) {
            throw new IllegalArgumentException(
                    "an Ethernet header has 14 bytes, or 18 with a tag, not " + ethernetHeader.length);
        }
        return reformat(MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L3_TUNNEL_TO_L2, ethernetHeader);
    }

    /// Colours the frame, and goes on in the meter's table.
    public static FlowAction meter(FlowMeter meter) {
        return new FlowAction(new Action.Meter(requireNonNull(meter, "meter")));
    }

    /// Goes on in a table, and gives a copy of one frame in so many to other actions.
    public static FlowAction sample(int oneIn, FlowAction sampled, FlowTable next) {
        Calls.inRange("a sampling ratio", oneIn, 1, Integer.MAX_VALUE);
        return new FlowAction(new Action.Sample(oneIn, sampled.steps, next.requireReachable()));
    }

    /// Works on an entry of a first-hit, meter or connection-tracking object that your own command made.
    ///
    /// @param result `REGISTER_1`, `REGISTER_3` or `REGISTER_5`
    public static FlowAction aso(DevxObject object, int index, Aso operation, FlowField result) {
        int register = result.registerIndex();
        if (register % 2 == 0 || register > 5) {
            throw new IllegalArgumentException("an ASO result goes to REGISTER_1, 3 or 5, not " + result);
        }
        Calls.inRange("an entry's index", index, 0, Integer.MAX_VALUE);
        return new FlowAction(new Action.Aso(requireNonNull(object, "object"), index, operation.flags, register));
    }

    /// Returns this action followed by another.
    public FlowAction then(FlowAction next) {
        List<Action> all = new ArrayList<>(steps);
        for (Action step : next.steps) {
            if (all.getLast() instanceof Action.Edits first && step instanceof Action.Edits second) {
                all.removeLast();
                all.add(new Action.Edits(Stream.concat(first.edits().stream(), second.edits().stream())
                        .toList()));
            } else {
                all.add(step);
            }
        }
        return new FlowAction(List.copyOf(all));
    }

    private static FlowAction basic(CFunction maker, int type, int number, @Nullable AutoCloseable object) {
        return new FlowAction(new Action.Basic(maker, type, number, object));
    }

    private static FlowAction pushTag(int etherType, int id, int priority) {
        Calls.inRange("a VLAN's number", id, 0, 0xFFF);
        Calls.inRange("a VLAN's priority", priority, 0, 7);
        return new FlowAction(new Action.PushVlan(etherType << 16 | priority << 13 | id));
    }

    private static FlowAction reformat(int type, byte[] header) {
        return new FlowAction(new Action.Reformat(type, HexFormat.of().formatHex(header)));
    }

    private static boolean isCopyable(List<Action> steps) {
        boolean wrapped = steps.getFirst() instanceof Action.Reformat reformat && reformat.encapsulates();
        return steps.size() == (wrapped ? 2 : 1)
                && switch (steps.getLast()) {
                    case Action.ToTable _, Action.ToPort _ -> true;
                    case Action.Basic basic -> basic.isFinal() && basic.type() != MLX5DV_FLOW_ACTION_DROP;
                    default -> false;
                };
    }
}
