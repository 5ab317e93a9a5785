package dev.verbena.spark.internal;

import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Refusal;
import dev.verbena.spark.internal.serve.LocalBlocks;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockStatus;
import scala.Option;

/// Finds blocks as Spark's own server does. A peer gives only numbers and ids, and never a path.
record SparkBlocks(BlockManager manager) implements LocalBlocks {
    @Override
    public MapFiles mapFiles(int shuffle, long map) throws Refusal {
        IndexShuffleBlockResolver resolver = resolver();
        return new MapFiles(
                resolver.getDataFile(shuffle, map).toPath(),
                resolver.getIndexFile(shuffle, map, Option.empty()).toPath());
    }

    @Override
    public ManagedBuffer stored(String id, long largest) throws Refusal {
        if (!Router.isStored(id)) {
            throw new Refusal(Fallback.NOT_FOUND);
        }
        BlockId block = BlockId.apply(id);
        Option<BlockStatus> found = manager.getStatus(block);
        if (found.isEmpty()) {
            throw new Refusal(Fallback.NOT_FOUND);
        }
        // Serializing objects takes far longer than sending them, and would be done twice if they did not fit.
        BlockStatus status = found.get();
        boolean objects = status.storageLevel().deserialized() && status.diskSize() == 0;
        if (objects || Math.max(status.memSize(), status.diskSize()) > largest) {
            throw new Refusal(Fallback.UNSUITABLE);
        }
        return manager.getLocalBlockData(block);
    }

    /// Another shuffle manager's resolver, even a subclass, may lay its files out differently.
    private IndexShuffleBlockResolver resolver() throws Refusal {
        try {
            Object resolver = manager.migratableResolver();
            if (resolver.getClass() == IndexShuffleBlockResolver.class) {
                return (IndexShuffleBlockResolver) resolver;
            }
        } catch (ClassCastException notMigratable) {
            // Then it is not Spark's own.
        }
        throw new Refusal(Fallback.UNSUITABLE);
    }
}
