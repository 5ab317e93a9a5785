package dev.verbena.spark.jobs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;

/// Cached blocks, which each executor can fetch from the other as a task that is scheduled away from its data does.
final class Cache {
    private final Application application;
    private final JavaRDD<byte[]> data;

    Cache(Application application, StorageLevel level, int blocks, int size) {
        this.application = application;
        data = application
                .spark
                .parallelize(IntStream.range(0, blocks).boxed().toList(), blocks)
                .map(seed -> {
                    byte[] bytes = new byte[size];
                    new Random(seed).nextBytes(bytes);
                    return bytes;
                })
                .persist(level);
        data.count();
    }

    /// Returns the checksums of all blocks, in order of value.
    List<Long> fetchAll() throws Exception {
        int id = data.id();
        int blocks = data.getNumPartitions();
        boolean onDisk = data.getStorageLevel().useDisk();
        return application
                .inEachExecutor(() -> {
                    var manager = SparkEnv.get().blockManager();
                    List<Long> sums = new ArrayList<>();
                    for (int part = 0; part < blocks; part++) {
                        RDDBlockId block = new RDDBlockId(id, part);
                        if (manager.getStatus(block).isEmpty()) {
                            CRC32C crc = new CRC32C();
                            crc.update(
                                    onDisk
                                            ? fetchAsFromAnotherHost(block)
                                            : manager.getRemoteBytes(block)
                                                    .get()
                                                    .toByteBuffer());
                            sums.add(crc.getValue());
                        }
                    }
                    return sums;
                })
                .values()
                .stream()
                .flatMap(List::stream)
                .sorted()
                .toList();
    }

    /// On one host, Spark would open the other executor's file itself.
    private static ByteBuffer fetchAsFromAnotherHost(RDDBlockId block) throws IOException {
        var manager = SparkEnv.get().blockManager();
        var owner = manager.master().getLocations(block).head();
        return manager.blockTransferService()
                .fetchBlockSync(owner.host(), owner.port(), owner.executorId(), block.name(), null)
                .nioByteBuffer();
    }

    void drop() {
        data.unpersist(true);
    }
}
