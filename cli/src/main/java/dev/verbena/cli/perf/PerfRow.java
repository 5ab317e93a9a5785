package dev.verbena.cli.perf;

import dev.verbena.Route;
import dev.verbena.cli.Json;
import dev.verbena.cli.Sizes;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/// One measurement.
///
/// @param route how the bytes went between two GPUs, or null for the hosts' memory
record PerfRow(
        String transport,
        Route.@Nullable Kind route,
        Op op,
        long size,
        long p50Nanos,
        long p99Nanos,
        long bytesPerSecond,
        double allocatedPerOp) {
    enum Op {
        SEND,
        WRITE,
        READ;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    static final String HEADING = String.format(
            "%-12s %-5s %9s %11s %11s %12s %10s",
            "transport", "op", "size", "p50 (us)", "p99 (us)", "MB/s", "B alloc/op");

    /// The two percentiles stay a pair.
    PerfRow withBestOf(PerfRow other) {
        PerfRow quicker = other.p50Nanos < p50Nanos ? other : this;
        return new PerfRow(
                transport,
                route,
                op,
                size,
                quicker.p50Nanos,
                quicker.p99Nanos,
                Math.max(bytesPerSecond, other.bytesPerSecond),
                Math.min(allocatedPerOp, other.allocatedPerOp));
    }

    String toText() {
        return String.format(
                Locale.ROOT,
                "%-12s %-5s %9s %,11.2f %,11.2f %,12.1f %10.1f%s",
                transport,
                op,
                Sizes.show(size),
                p50Nanos / 1e3,
                p99Nanos / 1e3,
                bytesPerSecond / 1e6,
                allocatedPerOp,
                route == null ? "" : "  GPU, " + routeName());
    }

    void printJson() {
        Json.print(out -> out.writeStringProperty("transport", transport)
                .writeStringProperty("op", op.toString())
                .writeNumberProperty("size", size)
                .writeNumberProperty("p50_ns", p50Nanos)
                .writeNumberProperty("p99_ns", p99Nanos)
                .writeNumberProperty("bytes_per_s", bytesPerSecond)
                .writeNumberProperty("allocated_bytes_per_op", allocatedPerOp)
                .writeStringProperty("memory", route == null ? "host" : "gpu")
                .writeStringProperty("route", routeName()));
    }

    private String routeName() {
        return (route == null ? Route.Kind.DIRECT : route).name().toLowerCase(Locale.ROOT);
    }
}
