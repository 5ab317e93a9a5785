package dev.verbena.bench.harness;

/// The work that every program of a comparison does.
///
/// @param suite the first parts of its rows' names
/// @param size the bytes of one message, read or write
public record Workload(String suite, Mode mode, int size) {
    /// Below this size a stream is shown as a message rate.
    private static final int SMALL = 64;

    String name() {
        String bytes = size < 1 << 10 ? String.valueOf(size) : size < 1 << 20 ? (size >> 10) + "k" : (size >> 20) + "m";
        return suite + "/" + mode.word() + "/" + bytes;
    }

    boolean isLatency() {
        return mode == Mode.PINGPONG || mode == Mode.QUEUE;
    }

    String unit() {
        return isLatency() ? "ns" : mode == Mode.BUSY ? "k/s" : size < SMALL ? "M/s" : "MB/s";
    }

    /// Returns a round's result in the [#unit]. Latency is half a round trip.
    double figure(Round round) {
        double nanos = (double) round.nanos() / (double) round.operations();
        if (mode == Mode.QUEUE) {
            return nanos;
        }
        return isLatency() ? nanos / 2 : (mode == Mode.BUSY ? 1e6 : size < SMALL ? 1e3 : 1e3 * size) / nanos;
    }
}
