package dev.verbena.bench.harness;

import java.io.IOException;
import java.util.List;

/// Something that can be measured by name. A name's parts are separated by slashes.
public sealed interface Row {
    String name();

    /// One of our programs beside a peer.
    record Paired(Workload workload, Program ours, Program peer) implements Row {
        @Override
        public String name() {
            return workload.name() + "/" + ours.name() + "/" + peer.name();
        }
    }

    /// A count or a cost that has no peer.
    record Single(String name, Measurement measurement) implements Row {}

    /// A benchmark that prints a table of its own.
    record Standalone(String name, Runnable benchmark) implements Row {}

    /// Takes the figures of a [Single] row.
    @FunctionalInterface
    interface Measurement {
        List<Figure> take(Options options) throws IOException;
    }

    /// A number, and what it is.
    record Figure(String meaning, double value) {}
}
