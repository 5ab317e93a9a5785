package dev.verbena.core.diagnostics;

import dev.verbena.Counters;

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
        long refusals)
        implements Counters {}
