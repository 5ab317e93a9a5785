package dev.verbena.spark.internal.fetch;

import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;

/// One of Spark's requests. Unless its task ends first, each block reaches the listener or `bySpark` exactly once.
///
/// @param disk is null for blocks that go to memory
/// @param bySpark fetches blocks in Spark's own way, and may wait
public record Fetch(
        String executor,
        String host,
        List<String> blocks,
        BlockFetchingListener listener,
        @Nullable Disk disk,
        TaskBuffers task,
        Consumer<List<String>> bySpark) {

    /// Where Spark wants a large request stored.
    public record Disk(DownloadFileManager files, TransportConf conf) {}
}
