package dev.verbena.spark.internal.fetch;

import dev.verbena.spark.internal.common.Buffers;
import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.common.Place;
import dev.verbena.spark.internal.common.Refusal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;

/// A block that Spark wants in a file. It passes through memory a slice at a time, so it may have any size.
record Download(Peer peer, Fetch fetch, Fetch.Disk disk, String block, Place place) {
    private static final int SLICE = 2 << 20;

    /// Waits, so it must not run on the worker's thread.
    void run() {
        if (fetch.task().hasEnded()) {
            return;
        }
        DownloadFile file = null;
        try {
            file = disk.files().createTempFile(disk.conf());
            ManagedBuffer stored = store(file);
            peer.count(place.length());
            fetch.listener().onBlockFetchSuccess(block, stored);
        } catch (IOException | RuntimeException | VirtualMachineError e) {
            Metrics.LOG.debug("a block could not be stored", e);
            if (file != null) {
                file.delete();
            }
            Fallback reason = e instanceof CompletionException && e.getCause() instanceof Refusal refusal
                    ? refusal.reason
                    : Fallback.DISK_FAILURE;
            peer.leaveToSpark(fetch, List.of(block), reason);
            return;
        }
        if (!disk.files().registerTempFileToClean(file)) {
            file.delete();
        }
    }

    private ManagedBuffer store(DownloadFile file) throws IOException {
        try (DownloadFileWritableChannel out = file.openForWriting()) {
            for (long from = 0, length = place.length(); from < length; from += SLICE) {
                Buffers.Buffer buffer =
                        read(from, Math.min(SLICE, length - from)).join();
                try {
                    for (Buffers.Span span : buffer.spans) {
                        ByteBuffer bytes = buffer.memory()
                                .asSlice(span.offset(), span.length())
                                .asByteBuffer();
                        while (bytes.hasRemaining()) {
                            out.write(bytes);
                        }
                    }
                } finally {
                    buffer.free();
                }
            }
            return out.closeAndRead();
        }
    }

    private CompletableFuture<Buffers.Buffer> read(long from, long length) {
        CompletableFuture<Buffers.Buffer> slice = new CompletableFuture<>();
        Transfer transfer = new Transfer(place, from, length, fetch.task(), new Transfer.Outcome() {
            @Override
            public void arrived(Buffers.Buffer buffer) {
                slice.complete(buffer);
            }

            @Override
            public void failed(Fallback reason) {
                slice.completeExceptionally(new Refusal(reason));
            }
        });
        if (!peer.execute(() -> peer.enqueue(transfer))) {
            transfer.fail(Fallback.TRANSPORT_FAILURE);
        }
        return slice;
    }
}
