package dev.verbena.spark.jobs;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/// A job that does little but shuffle blocks of a known size. The driver can work out its result without Spark.
record Shuffle(int maps, int reducers, long blockSize) implements Serializable {
    private static final int RECORD = 32 << 10;
    private static final byte[] NOISE = noise();

    /// Runs it, checks the result, and removes the shuffle.
    void run(JavaSparkContext spark) {
        JavaPairRDD<Integer, byte[]> shuffled = define(spark);
        verify(shuffled, expected());
        remove(shuffled);
    }

    JavaPairRDD<Integer, byte[]> define(JavaSparkContext spark) {
        return spark.parallelize(IntStream.range(0, maps).boxed().toList(), maps)
                .flatMapToPair(this::outputOf)
                .partitionBy(new HashPartitioner(reducers));
    }

    long expected() {
        return IntStream.range(0, maps).mapToLong(map -> digest(outputOf(map))).sum();
    }

    static void verify(JavaPairRDD<Integer, byte[]> shuffled, long expected) {
        List<Long> digests = shuffled.mapPartitions(
                        records -> Collections.singleton(digest(records)).iterator())
                .collect();
        if (digests.stream().mapToLong(digest -> digest).sum() != expected) {
            throw new AssertionError("the reducers got other records than the maps wrote");
        }
    }

    /// Does what Spark's cleaner would, once the driver had collected garbage.
    static void remove(JavaPairRDD<?, ?> shuffled) {
        var dependency =
                (ShuffleDependency<?, ?, ?>) shuffled.rdd().dependencies().head();
        shuffled.context().cleaner().get().doCleanupShuffle(dependency.shuffleId(), true);
    }

    private Iterator<Tuple2<Integer, byte[]>> outputOf(int map) {
        long perBlock = Math.ceilDiv(blockSize, RECORD);
        return LongStream.range(0, reducers * perBlock)
                .mapToObj(number -> {
                    int length = (int) Math.min(RECORD, blockSize - number % perBlock * RECORD);
                    long name = number * maps + map;
                    // No two records within the compressor's reach are alike.
                    ByteBuffer bytes = ByteBuffer.allocate(length).put(0, NOISE, (int) (number % 16 * RECORD), length);
                    return new Tuple2<>(
                            (int) (number / perBlock), bytes.putLong(name).array());
                })
                .iterator();
    }

    private static long digest(Iterator<Tuple2<Integer, byte[]>> records) {
        long sum = 0;
        while (records.hasNext()) {
            Tuple2<Integer, byte[]> record = records.next();
            CRC32C crc = new CRC32C();
            crc.update(record._2());
            sum += crc.getValue() * (record._1() + 1);
        }
        return sum;
    }

    private static byte[] noise() {
        byte[] bytes = new byte[16 * RECORD];
        new Random(1).nextBytes(bytes);
        return bytes;
    }
}
