package dev.verbena.mlx5;

import dev.verbena.mlx5.binding.Steering;
import dev.verbena.verbs.internal.Calls;
import java.util.List;

/// A list of matchers, which a frame tries in order of priority. Thread-safe. Closing it closes its matchers, its
/// meters and the rules that lead to it.
public final class FlowTable extends Resource {
    final FlowDomain domain;
    private final int level;

    FlowTable(FlowDomain domain, long table, int level) {
        super(domain.device, "flow table", table, () -> Calls.run(Steering.mlx5dv_dr_table_destroy, table));
        this.domain = domain;
        this.level = level;
    }

    /// Opens a set of rules that all compare the same fields.
    ///
    /// @param priority the lowest is tried first
    /// @param fields gives the fields and bits. The values are ignored.
    public FlowMatcher openMatcher(int priority, FlowMatch fields) {
        return Handles.childOf(device, List.of(this), () -> FlowMatcher.inTable(this, priority, fields));
    }

    /// Opens a meter, which puts each frame's colour in a register and sends it on to this table.
    public FlowMeter openMeter(FlowMeter.Rates rates, FlowField register) {
        requireReachable();
        return Handles.childOf(device, List.of(this), () -> FlowMeter.open(this, rates, register.registerIndex()));
    }

    boolean isRoot() {
        return level == 0;
    }

    void requireCanLeadTo(FlowTable next) {
        Calls.requireSame(domain, next.domain, "an action leads to a table of another flow domain");
        if (next.level <= level) {
            throw new IllegalArgumentException(
                    "a rule at level " + level + " can lead only to a higher level, not to " + next.level);
        }
    }

    /// Refuses a root table as a destination. It has no firmware object for an action to name, and libmlx5 does not
    /// always check that.
    FlowTable requireReachable() {
        if (isRoot()) {
            throw new IllegalArgumentException("frames cannot be sent on to a root table; use a level above 0");
        }
        return this;
    }
}
