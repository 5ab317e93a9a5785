package dev.verbena.core.engine;

import dev.verbena.Counters;
import dev.verbena.spi.Transfer;
import java.lang.invoke.VarHandle;

/// An endpoint's running counts. Only the worker's thread writes them, with plain stores.
final class Tally {
    long messagesSent;
    long bytesSent;
    long messagesReceived;
    long bytesReceived;
    private long operationsSucceeded;
    private long operationsFailed;
    private long bytesRead;
    private long bytesWritten;
    long refusals;

    void count(Operation finished) {
        if (finished.failure != null) {
            operationsFailed++;
            return;
        }
        operationsSucceeded++;
        bytesRead += finished.kind == Transfer.Kind.READ ? finished.length : 0;
        bytesWritten += finished.kind == Transfer.Kind.WRITE ? finished.length : 0;
    }

    Counters snapshot() {
        VarHandle.acquireFence();
        return new Counts(
                messagesSent,
                bytesSent,
                messagesReceived,
                bytesReceived,
                operationsSucceeded,
                operationsFailed,
                bytesRead,
                bytesWritten,
                refusals);
    }
}
