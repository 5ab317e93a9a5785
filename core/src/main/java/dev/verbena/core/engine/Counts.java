package dev.verbena.core.engine;

import dev.verbena.Counters;

/// A copy of a [Tally].
public record Counts(
        long messagesSent,
        long bytesSent,
        long messagesReceived,
        long bytesReceived,
        long operationsSucceeded,
        long operationsFailed,
        long bytesRead,
        long bytesWritten,
        long refusals)
        implements Counters {}
