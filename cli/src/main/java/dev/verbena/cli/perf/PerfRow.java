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
        Case measured,
        Latency latency,
        double operationsPerSecond,
        double allocatedPerOp) {
    /// Percentiles, in nanoseconds.
    record Latency(long p50, long p99, long p999) {}

    static final String HEADING = String.format(
            "%-12s %-12s %9s %11s %11s %11s %12s %9s %10s",
            "transport", "op", "size", "p50 (us)", "p99 (us)", "p99.9 (us)", "MB/s", "Mops/s", "B alloc/op");

    PerfRow withBestOf(PerfRow other) {
        return new PerfRow(
                transport,
                route,
                measured,
                other.latency.p50 < latency.p50 ? other.latency : latency,
                Math.max(operationsPerSecond, other.operationsPerSecond),
                Math.min(allocatedPerOp, other.allocatedPerOp));
    }

    String toText() {
        return String.format(
                Locale.ROOT,
                "%-12s %-12s %9s %,11.2f %,11.2f %,11.2f %,12.1f %,9.3f %10.1f%s",
                transport,
                measured.op(),
                Sizes.show(measured.size()),
                latency.p50 / 1e3,
                latency.p99 / 1e3,
                latency.p999 / 1e3,
                bytesPerSecond() / 1e6,
                operationsPerSecond / 1e6,
                allocatedPerOp,
                route == null ? "" : "  GPU, " + routeName());
    }

    void printJson(int connections, int threads) {
        Json.print(out -> out.writeStringProperty("transport", transport)
                .writeStringProperty("op", measured.op().toString())
                .writeNumberProperty("size", measured.size())
                .writeNumberProperty("p50_ns", latency.p50)
                .writeNumberProperty("p99_ns", latency.p99)
                .writeNumberProperty("bytes_per_s", bytesPerSecond())
                .writeNumberProperty("allocated_bytes_per_op", allocatedPerOp)
                .writeStringProperty("memory", route == null ? "host" : "gpu")
                .writeStringProperty("route", routeName())
                .writeNumberProperty("p999_ns", latency.p999)
                .writeNumberProperty("messages_per_s", Math.round(operationsPerSecond))
                .writeNumberProperty("depth", measured.depth())
                .writeNumberProperty("connections", connections)
                .writeNumberProperty("threads", threads)
                .writeBooleanProperty("bidirectional", measured.bidirectional()));
    }

    private long bytesPerSecond() {
        return (long) (operationsPerSecond * (double) measured.size());
    }

    private String routeName() {
        return (route == null ? Route.Kind.DIRECT : route).name().toLowerCase(Locale.ROOT);
    }
}
