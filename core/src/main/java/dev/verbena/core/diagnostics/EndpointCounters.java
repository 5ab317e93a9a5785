package dev.verbena.core.diagnostics;

import dev.verbena.Counters;
import dev.verbena.core.rma.Operation;
import dev.verbena.spi.Transfer;
import java.lang.invoke.VarHandle;

/// An endpoint's running counts. Only the worker's thread writes them, with plain stores.
public final class EndpointCounters {
    public long messagesSent;
    public long bytesSent;
    public long messagesReceived;
    public long bytesReceived;
    private long operationsSucceeded;
    private long operationsFailed;
    private long bytesRead;
    private long bytesWritten;
    public long refusals;

    public void count(Operation finished) {
        if (finished.failure != null) {
            operationsFailed++;
            return;
        }
        operationsSucceeded++;
        bytesRead += finished.kind == Transfer.Kind.READ ? finished.length : 0;
        bytesWritten += finished.kind == Transfer.Kind.WRITE ? finished.length : 0;
    }

    public Counters snapshot() {
        VarHandle.acquireFence();
        return new CountersSnapshot(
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
