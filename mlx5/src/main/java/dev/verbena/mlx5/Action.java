package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_DEST;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_DEST_REFORMAT;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_DR_ACTION_FLAGS_ROOT_LEVEL;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_COUNTERS_DEVX;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L3_TUNNEL;
import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_ACTION_TAG;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.binding.Steering;
import dev.verbena.mlx5.binding.Steering.mlx5dv_dr_action_dest_attr;
import dev.verbena.mlx5.binding.Steering.mlx5dv_dr_action_dest_reformat;
import dev.verbena.mlx5.binding.Steering.mlx5dv_dr_flow_sampler_attr;
import dev.verbena.mlx5.binding.Steering.mlx5dv_flow_action_attr;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Internals;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One step of a [FlowAction], with checked arguments. Equal steps stand for the same native action.
sealed interface Action {
    /// Where an action is being made. What it is built from goes into `undo`.
    record Site(SharedActions shared, boolean root, Scratch scratch, Undo undo) {
        long domain() {
            return shared.domain;
        }

        int flags() {
            return root ? MLX5DV_DR_ACTION_FLAGS_ROOT_LEVEL : 0;
        }

        /// The parts of an array or a sampler live in tables of their own, which are never roots.
        long part(Action action) {
            return shared.acquire(action, false, undo);
        }
    }

    /// Makes a `mlx5dv_dr_action`. The caller holds all that it [uses][#uses].
    long create(Site site);

    /// Fills a `mlx5dv_flow_action_attr`.
    default void describe(long attribute) {
        throw new IllegalArgumentException("a matcher with no table can only count, tag, drop, miss, and deliver to a"
                + " queue pair or a TIR; open this one in a table of a FlowDomain");
    }

    default Stream<AutoCloseable> uses() {
        return Stream.of();
    }

    /// Returns whether it decides where the frame goes.
    default boolean isFinal() {
        return false;
    }

    /// An action that is made from at most one number or object. These kinds also work in libmlx5's flows, which have
    /// no domain.
    record Basic(
            CFunction maker, int type, int number, @Nullable AutoCloseable object) implements Action {
        @Override
        public long create(Site site) {
            // The 0 is a counter's index in its bulk.
            long[] arguments = Arrays.copyOf(
                    new long[] {argument(), 0}, maker.prototype().parameters().size());
            return Advised.create(maker, "check that what the action names is of the right kind", arguments);
        }

        @Override
        public void describe(long attribute) {
            mlx5dv_flow_action_attr.type.set(attribute, type);
            mlx5dv_flow_action_attr.obj.set(attribute, argument());
        }

        @Override
        public Stream<AutoCloseable> uses() {
            return Stream.ofNullable(object);
        }

        @Override
        public boolean isFinal() {
            return type != MLX5DV_FLOW_ACTION_TAG && type != MLX5DV_FLOW_ACTION_COUNTERS_DEVX;
        }

        private long argument() {
            return switch (object) {
                case null -> number;
                case Resource own -> own.handle;
                default -> Internals.get().handleOf(object).address();
            };
        }
    }

    record ToTable(FlowTable table) implements Action {
        @Override
        public long create(Site site) {
            return Calls.create(Steering.mlx5dv_dr_action_create_dest_table, table.handle);
        }

        @Override
        public Stream<AutoCloseable> uses() {
            return Stream.of(table);
        }

        @Override
        public boolean isFinal() {
            return true;
        }
    }

    record ToPort(CFunction maker, int number) implements Action {
        @Override
        public long create(Site site) {
            return Advised.create(
                    maker, "it needs a SWITCH domain that has this port, and software steering", site.domain(), number);
        }

        @Override
        public boolean isFinal() {
            return true;
        }
    }

    /// Each destination may come after an encapsulation.
    record ToAll(List<List<Action>> destinations) implements Action {
        @Override
        public long create(Site site) {
            long list = site.scratch().allocate((long) destinations.size() * Long.BYTES);
            for (int i = 0; i < destinations.size(); i++) {
                RawMemory.setLong(list + (long) i * Long.BYTES, attributeOf(destinations.get(i), site));
            }
            return Advised.create(
                    Steering.mlx5dv_dr_action_create_dest_array,
                    "it needs a RECEIVE or SWITCH domain that takes each destination, and software steering",
                    site.domain(),
                    destinations.size(),
                    list);
        }

        @Override
        public Stream<AutoCloseable> uses() {
            return destinations.stream().flatMap(List::stream).flatMap(Action::uses);
        }

        @Override
        public boolean isFinal() {
            return true;
        }

        private static long attributeOf(List<Action> steps, Site site) {
            long target = site.part(steps.getLast());
            if (steps.size() > 1) {
                long both = site.scratch().allocate(mlx5dv_dr_action_dest_reformat.SIZE);
                mlx5dv_dr_action_dest_reformat.reformat.set(both, site.part(steps.getFirst()));
                mlx5dv_dr_action_dest_reformat.dest.set(both, target);
                target = both;
            }
            long attribute = site.scratch().allocate(mlx5dv_dr_action_dest_attr.SIZE);
            mlx5dv_dr_action_dest_attr.type.set(
                    attribute, steps.size() > 1 ? MLX5DV_DR_ACTION_DEST_REFORMAT : MLX5DV_DR_ACTION_DEST);
            mlx5dv_dr_action_dest_attr.dest.set(attribute, target);
            return attribute;
        }
    }

    /// Takes `set_action_in`s and their like, each as a number.
    record Edits(List<Long> edits) implements Action {
        @Override
        public long create(Site site) {
            ByteBuffer bytes = ByteBuffer.allocate(edits.size() * Long.BYTES);
            edits.forEach(bytes::putLong);
            return Advised.create(
                    Steering.mlx5dv_dr_action_create_modify_header,
                    "check that the adapter can make these edits, and this many, in this domain",
                    site.domain(),
                    site.flags(),
                    bytes.capacity(),
                    site.scratch().bytes(bytes.array()));
        }
    }

    /// Adds or removes a tunnel's header. The header is kept as hexadecimal text, so that equal actions compare equal,
    /// which they would not with an array.
    record Reformat(int type, String header) implements Action {
        @Override
        public long create(Site site) {
            return Advised.create(
                    Steering.mlx5dv_dr_action_create_packet_reformat,
                    "a TRANSMIT domain encapsulates, a RECEIVE domain decapsulates, and a SWITCH does both",
                    site.domain(),
                    site.flags(),
                    type,
                    header.length() / 2,
                    header.isEmpty() ? 0 : site.scratch().bytes(HexFormat.of().parseHex(header)));
        }

        boolean encapsulates() {
            return type == MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL
                    || type == MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L3_TUNNEL;
        }
    }

    record PopVlan() implements Action {
        @Override
        public long create(Site site) {
            return Calls.create(Steering.mlx5dv_dr_action_create_pop_vlan);
        }
    }

    record PushVlan(int tag) implements Action {
        @Override
        public long create(Site site) {
            return Calls.create(Steering.mlx5dv_dr_action_create_push_vlan, site.domain(), Integer.reverseBytes(tag));
        }
    }

    /// The meter is its own native action.
    record Meter(FlowMeter meter) implements Action {
        @Override
        public long create(Site site) {
            throw new AssertionError("a meter is made when it is opened");
        }

        @Override
        public Stream<AutoCloseable> uses() {
            return Stream.of(meter);
        }

        @Override
        public boolean isFinal() {
            return true;
        }
    }

    record Sample(int oneIn, List<Action> sampled, FlowTable next) implements Action {
        @Override
        public long create(Site site) {
            long attributes = site.scratch().allocate(mlx5dv_dr_flow_sampler_attr.SIZE);
            mlx5dv_dr_flow_sampler_attr.sample_ratio.set(attributes, oneIn);
            mlx5dv_dr_flow_sampler_attr.default_next_table.set(attributes, next.handle);
            mlx5dv_dr_flow_sampler_attr.num_sample_actions.set(attributes, sampled.size());
            mlx5dv_dr_flow_sampler_attr.sample_actions.set(
                    attributes, site.shared().acquireAll(sampled, false, site.scratch(), site.undo()));
            return Advised.create(
                    Steering.mlx5dv_dr_action_create_flow_sampler,
                    "a RECEIVE domain can count, tag and deliver samples, and a SWITCH can send them to a port",
                    attributes);
        }

        @Override
        public Stream<AutoCloseable> uses() {
            return Stream.concat(Stream.of(next), sampled.stream().flatMap(Action::uses));
        }

        @Override
        public boolean isFinal() {
            return true;
        }
    }

    record Aso(DevxObject object, int index, int flags, int register) implements Action {
        @Override
        public long create(Site site) {
            return Advised.create(
                    Steering.mlx5dv_dr_action_create_aso,
                    "it needs ConnectX-6 Dx or later, and an ASO object that suits the operation and has this index",
                    site.domain(),
                    object.handle,
                    index,
                    flags,
                    register);
        }

        @Override
        public Stream<AutoCloseable> uses() {
            return Stream.of(object);
        }
    }
}
