package dev.verbena.spark.internal.serve;

import org.jspecify.annotations.Nullable;

/// The part of a map task's output from one reducer up to, but without, another.
record ShuffleBlock(Output output, int from, int to) {
    private static final String PREFIX = "shuffle_";

    record Output(int shuffle, long map) {}

    /// Takes `shuffle_S_M_R` or `shuffle_S_M_R1_R2`, and returns null for any other id.
    static @Nullable ShuffleBlock parse(String id) {
        String[] parts = id.split("_", -1);
        if (!id.startsWith(PREFIX) || parts.length < 4 || parts.length > 5) {
            return null;
        }
        try {
            Output output = new Output(Integer.parseInt(parts[1]), Long.parseLong(parts[2]));
            int from = Integer.parseInt(parts[3]);
            int to = parts.length == 5 ? Integer.parseInt(parts[4]) : from + 1;
            return output.shuffle < 0 || output.map < 0 || from < 0 || to <= from
                    ? null
                    : new ShuffleBlock(output, from, to);
        } catch (NumberFormatException another) {
            return null;
        }
    }
}
