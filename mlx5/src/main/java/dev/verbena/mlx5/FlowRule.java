package dev.verbena.mlx5;

import dev.verbena.verbs.VerbsDevice;

/// A rule, which applies until it is closed. Thread-safe. It closes with its matcher, and with any object that its
/// actions name.
public final class FlowRule extends Resource {
    FlowRule(VerbsDevice device, long rule, Runnable destroy) {
        super(device, "flow rule", rule, destroy);
    }
}
