package dev.verbena;

import dev.verbena.core.diagnostics.TotalsSnapshot;
import java.util.Map;

/// What all of a fabric's connections had done at some moment, those that have ended included. Immutable.
public sealed interface Totals permits TotalsSnapshot {
    Traffic all();

    /// Returns the traffic of each transport that has been used, by its name.
    Map<String, Traffic> transports();

    /// Returns the traffic of each port of a device, by a name such as `verbs mlx5_0:1`.
    Map<String, Traffic> rails();

    /// Returns how often a preferred transport did not work, by its name, a colon and the reason. Past 64 different
    /// reasons, the rest count as `other`.
    Map<String, Long> fallbacks();

    /// Returns how many connections failed, or could not be made.
    Map<TransportException.Kind, Long> failures();

    MemoryUsage memory();

    /// The sum of some connections' [Counters]. Messages and stalls go to the lane for messages.
    sealed interface Traffic permits TotalsSnapshot.Traffic {
        /// Returns how many connections there have been.
        long connections();

        long openConnections();

        long messagesSent();

        long bytesSent();

        long messagesReceived();

        long bytesReceived();

        /// Returns how much this side has read from peers' memory, and written to it.
        long bytesTransferred();

        /// Returns how often a call found no room.
        long stalls();
    }
}
