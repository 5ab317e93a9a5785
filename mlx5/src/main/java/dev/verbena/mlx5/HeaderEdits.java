package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_DMAC_15_0;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_SMAC_15_0;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_TYPE_ADD;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_TYPE_COPY;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_TYPE_SET;

import dev.verbena.mlx5.binding.FlowIfc.copy_action_in;
import dev.verbena.mlx5.binding.FlowIfc.set_action_in;
import java.nio.ByteBuffer;
import java.util.stream.Stream;

/// Encodes the edits of a modify-header action. Each changes up to 32 bits, so a MAC address takes two.
final class HeaderEdits {
    private static final int LOW_MAC_BITS = 16;

    private HeaderEdits() {}

    static Action.Edits set(FlowField field, long value) {
        long fitted = editable(field).fit(value);
        if (field.place.width() <= Integer.SIZE) {
            return of(edit(MLX5_ACTION_TYPE_SET, field.editId, field.place.width())
                    .set(set_action_in.data, fitted));
        }
        return of(
                edit(MLX5_ACTION_TYPE_SET, field.editId, Integer.SIZE).set(set_action_in.data, fitted >>> LOW_MAC_BITS),
                edit(MLX5_ACTION_TYPE_SET, lowHalfOf(field), LOW_MAC_BITS).set(set_action_in.data, fitted & 0xFFFF));
    }

    static Action.Edits add(FlowField field, int amount) {
        if (editable(field).place.width() > Integer.SIZE) {
            throw new IllegalArgumentException("the adapter cannot add to " + field + "; set it instead");
        }
        return of(edit(MLX5_ACTION_TYPE_ADD, field.editId, 0).set(set_action_in.data, amount & field.allBits()));
    }

    static Action.Edits copy(FlowField from, FlowField to) {
        int narrower = Math.min(editable(from).place.width(), editable(to).place.width());
        if (Math.max(from.place.width(), to.place.width()) <= Integer.SIZE) {
            return of(copy(from.editId, to.editId, narrower));
        }
        if (narrower <= Integer.SIZE) {
            throw new IllegalArgumentException("a MAC address can be copied only to another");
        }
        return of(copy(from.editId, to.editId, Integer.SIZE), copy(lowHalfOf(from), lowHalfOf(to), LOW_MAC_BITS));
    }

    private static Mailbox copy(int from, int to, int width) {
        return edit(MLX5_ACTION_TYPE_COPY, from, width).set(copy_action_in.dst_field, to);
    }

    private static int lowHalfOf(FlowField mac) {
        return mac == FlowField.SOURCE_MAC ? MLX5_ACTION_IN_FIELD_OUT_SMAC_15_0 : MLX5_ACTION_IN_FIELD_OUT_DMAC_15_0;
    }

    private static FlowField editable(FlowField field) {
        if (field.editId == 0) {
            throw new IllegalArgumentException(field + " can be matched, but not edited");
        }
        return field;
    }

    /// A width of 32 is written as 0.
    private static Mailbox edit(int type, int field, int width) {
        return Mailbox.of(set_action_in.SIZE)
                .set(set_action_in.action_type, type)
                .set(set_action_in.field, field)
                .set(set_action_in.length, width % Integer.SIZE);
    }

    private static Action.Edits of(Mailbox... edits) {
        return new Action.Edits(Stream.of(edits)
                .map(edit -> ByteBuffer.wrap(edit.toBytes()).getLong())
                .toList());
    }
}
