package dev.verbena;

import dev.verbena.core.diagnostics.CountersSnapshot;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What one endpoint had done at some moment. Immutable.
public sealed interface Counters permits CountersSnapshot {
    /// Returns how many messages were sent or committed.
    long messagesSent();

    long bytesSent();

    /// Returns how many messages arrived, including those that a pause holds back.
    long messagesReceived();

    long bytesReceived();

    /// Returns how many reads, writes, atomics and flushes succeeded. The peer's are not counted.
    long operationsSucceeded();

    long operationsFailed();

    /// Returns the size of the reads that succeeded.
    long bytesRead();

    /// Returns the size of the writes that succeeded.
    long bytesWritten();

    /// Returns how often a call found no room, and so returned false.
    long refusals();

    /// Returns the lanes for remote memory, including any that have failed, or none before the endpoint has
    /// connected.
    List<Rail> rails();

    /// What one lane for remote memory had done.
    @SuppressWarnings("exports")
    sealed interface Rail permits CountersSnapshot.Rail {
        Lane lane();

        /// Returns how much this side has read and written through it.
        long bytes();

        /// Returns why it failed, so that the other rails took over, or null.
        @Nullable
        String failure();
    }
}
