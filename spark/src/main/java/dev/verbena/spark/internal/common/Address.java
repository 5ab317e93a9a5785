package dev.verbena.spark.internal.common;

import org.jspecify.annotations.Nullable;

/// How to reach an executor, whose host Spark knows.
///
/// @param token is random, so that whatever takes over a dead executor's port is not mistaken for it
public record Address(int port, long token) {
    private static final String FORMAT = "1";

    /// Returns null for the empty text, and for that of a release with another [Protocol].
    public static @Nullable Address parse(String text) {
        String[] parts = text.split(":", -1);
        return parts.length == 3 && parts[0].equals(FORMAT)
                ? new Address(Integer.parseInt(parts[1]), Long.parseLong(parts[2]))
                : null;
    }

    public String encode() {
        return FORMAT + ":" + port + ":" + token;
    }
}
