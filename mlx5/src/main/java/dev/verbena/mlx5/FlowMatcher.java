package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Steering.MLX5DV_FLOW_MATCHER_MASK_FT_TYPE;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.binding.Steering;
import dev.verbena.mlx5.binding.Steering.mlx5dv_flow_action_attr;
import dev.verbena.mlx5.binding.Steering.mlx5dv_flow_matcher_attr;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.binding.VerbsObjects.verbs_context;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Context;
import dev.verbena.verbs.internal.Internals;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A set of rules that compare the same fields, with different values. Thread-safe. Closing it closes its rules. It
/// closes with its table or its device.
public final class FlowMatcher extends Resource {
    private static final int MOST_ACTIONS = 16;
    private static final String MATCHER_ADVICE =
            "steering needs an Ethernet port and CAP_NET_RAW, and the adapter must be able to compare ";
    private static final String RULE_ADVICE = "check that the process has CAP_NET_RAW, that no other rule has this"
            + " match, that the priority is not too large, and that this table takes these actions in this order";

    private final @Nullable FlowTable table;
    private final FlowMatch fields;

    private FlowMatcher(
            VerbsDevice device, long matcher, CFunction destroy, @Nullable FlowTable table, FlowMatch fields) {
        super(device, "flow matcher", matcher, () -> Calls.run(destroy, matcher));
        this.table = table;
        this.fields = fields;
    }

    static FlowMatcher inKernel(Devx devx, FlowDomain.Type type, int priority, FlowMatch fields) {
        try (Scratch scratch = new Scratch()) {
            long attributes = scratch.allocate(mlx5dv_flow_matcher_attr.ROOM);
            mlx5dv_flow_matcher_attr.priority.set(attributes, checked(priority));
            mlx5dv_flow_matcher_attr.match_criteria_enable.set(attributes, fields.criteria());
            mlx5dv_flow_matcher_attr.match_mask.set(attributes, fields.maskIn(scratch));
            mlx5dv_flow_matcher_attr.comp_mask.set(attributes, MLX5DV_FLOW_MATCHER_MASK_FT_TYPE);
            mlx5dv_flow_matcher_attr.ft_type.set(attributes, type.tableType);
            long matcher = Advised.create(
                    Steering.mlx5dv_create_flow_matcher, MATCHER_ADVICE + fields, devx.context, attributes);
            return new FlowMatcher(devx.device, matcher, Steering.mlx5dv_destroy_flow_matcher, null, fields);
        }
    }

    static FlowMatcher inTable(FlowTable table, int priority, FlowMatch fields) {
        try (Scratch scratch = new Scratch()) {
            long matcher = Advised.create(
                    Steering.mlx5dv_dr_matcher_create,
                    MATCHER_ADVICE + fields,
                    table.handle,
                    checked(priority),
                    fields.criteria(),
                    fields.maskIn(scratch));
            return new FlowMatcher(table.device, matcher, Steering.mlx5dv_dr_matcher_destroy, table, fields);
        }
    }

    /// Adds a rule.
    ///
    /// @param match has the matcher's own fields and bits
    /// @param actions in order, with at most one that decides where the frame goes, at the end
    public FlowRule addRule(FlowMatch match, FlowAction... actions) {
        if (!match.comparesSameBitsAs(fields)) {
            throw new IllegalArgumentException("a rule compares the same fields and bits as its matcher, " + fields
                    + "; open another matcher for " + match);
        }
        List<Action> steps = Stream.of(actions)
                .reduce(FlowAction::then)
                .map(all -> all.steps)
                .orElse(List.of());
        Calls.inRange("a rule's number of actions", steps.size(), 1, MOST_ACTIONS);
        if (steps.subList(0, steps.size() - 1).stream().anyMatch(Action::isFinal)) {
            throw new IllegalArgumentException("only a rule's last action may decide where the frame goes;"
                    + " put it last, or join several destinations with FlowAction.toAll");
        }
        List<AutoCloseable> uses = Stream.concat(Stream.of(this), steps.stream().flatMap(Action::uses))
                .toList();
        return Handles.childOf(device, uses, () -> {
            try (Scratch scratch = new Scratch()) {
                long values = match.valuesIn(scratch);
                return table == null ? addFlow(values, steps, scratch) : addDirect(table, values, steps, scratch);
            }
        });
    }

    private FlowRule addFlow(long values, List<Action> steps, Scratch scratch) {
        long list = scratch.allocate((long) steps.size() * mlx5dv_flow_action_attr.SIZE);
        for (int i = 0; i < steps.size(); i++) {
            steps.get(i).describe(list + (long) i * mlx5dv_flow_action_attr.SIZE);
        }
        Context context = new Context(Internals.get().handleOf(device).address());
        long flow = Advised.create(Steering.mlx5dv_create_flow, RULE_ADVICE, handle, values, steps.size(), list);
        return new FlowRule(
                device,
                flow,
                () -> Calls.check("ibv_destroy_flow", context.callExtended(verbs_context.ibv_destroy_flow, flow)));
    }

    private FlowRule addDirect(FlowTable owner, long values, List<Action> steps, Scratch scratch) {
        steps.stream()
                .flatMap(Action::uses)
                .map(used -> used instanceof FlowMeter meter ? meter.next : used)
                .filter(FlowTable.class::isInstance)
                .forEach(next -> owner.requireCanLeadTo((FlowTable) next));
        try (Undo undo = new Undo()) {
            long list = owner.domain.actions.acquireAll(steps, owner.isRoot(), scratch, undo);
            long rule = Advised.create(Steering.mlx5dv_dr_rule_create, RULE_ADVICE, handle, values, steps.size(), list);
            undo.add(() -> Calls.run(Steering.mlx5dv_dr_rule_destroy, rule));
            return new FlowRule(device, rule, undo.keep());
        }
    }

    private static int checked(int priority) {
        return Calls.inRange("a matcher's priority", priority, 0, 0xFFFF);
    }
}
