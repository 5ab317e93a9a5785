package dev.verbena.core.diagnostics;

import dev.verbena.Counters;
import dev.verbena.spi.RecordWriter;
import dev.verbena.spi.Transfer;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.function.LongFunction;

/// An endpoint's running counts. Only the worker's thread writes them, with plain stores.
public final class EndpointCounters {

    public long messagesReceived;
    public long bytesReceived;
    private long operationsSucceeded;
    private long operationsFailed;
    private long bytesRead;
    private long bytesWritten;
    public long refusals;

    /// The counts of messages really count records, because the close handshake needs that. A large message takes
    /// several, so these four hold the excess, which a snapshot subtracts.
    public long extraRecordsSent;

    public long extraBytesSent;
    public long extraRecordsReceived;
    public long extraBytesReceived;

    public void count(Transfer.Kind kind, long length, boolean failed) {
        if (failed) {
            operationsFailed++;
            return;
        }
        operationsSucceeded++;
        bytesRead += kind == Transfer.Kind.READ ? length : 0;
        bytesWritten += kind == Transfer.Kind.WRITE ? length : 0;
    }

    public Counters snapshot(RecordWriter sent, LongFunction<List<Counters.Rail>> rails) {
        VarHandle.acquireFence();
        return new CountersSnapshot(
                sent.messages() - extraRecordsSent,
                sent.bytes() - extraBytesSent,
                messagesReceived - extraRecordsReceived,
                bytesReceived - extraBytesReceived,
                operationsSucceeded,
                operationsFailed,
                bytesRead,
                bytesWritten,
                refusals,
                rails.apply(bytesRead + bytesWritten));
    }
}
