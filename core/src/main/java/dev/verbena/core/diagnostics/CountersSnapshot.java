package dev.verbena.core.diagnostics;

import dev.verbena.Counters;
import dev.verbena.Lane;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A copy of an endpoint's counts.
public record CountersSnapshot(
        long messagesSent,
        long bytesSent,
        long messagesReceived,
        long bytesReceived,
        long operationsSucceeded,
        long operationsFailed,
        long bytesRead,
        long bytesWritten,
        long refusals,
        List<Counters.Rail> rails)
        implements Counters {
    /// A copy of one rail's.
    public record Rail(Lane lane, long bytes, @Nullable String failure) implements Counters.Rail {}
}
