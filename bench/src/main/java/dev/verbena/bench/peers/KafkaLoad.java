package dev.verbena.bench.peers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/// Kafka's producer and consumer, for the brokers that its argument names.
///
/// `bulk N` passes N records through and answers `done`. `lone N` passes them one at a time, and answers with the
/// median nanoseconds from sending one to receiving it.
public final class KafkaLoad {
    public static final int BULK_RECORD = 16 << 10;

    private static final int LONE_RECORD = 100;
    private static final TopicPartition PARTITION = new TopicPartition("load", 0);

    private KafkaLoad() {}

    public static void main(String[] arguments) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, US_ASCII));
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                arguments[0],
                "linger.ms",
                0,
                "batch.size",
                256 << 10,
                "auto.offset.reset",
                "earliest");
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
                var consumer =
                        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(List.of(PARTITION));
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                int count = Integer.parseInt(line.substring(line.indexOf(' ') + 1));
                if (line.startsWith("bulk")) {
                    Thread sender = Thread.ofPlatform().start(() -> send(producer, count, BULK_RECORD));
                    receive(consumer, count);
                    sender.join();
                    System.out.println("done");
                } else {
                    long[] nanos = new long[count];
                    for (int i = 0; i < count; i++) {
                        long start = System.nanoTime();
                        send(producer, 1, LONE_RECORD);
                        receive(consumer, 1);
                        nanos[i] = System.nanoTime() - start;
                    }
                    Arrays.sort(nanos);
                    System.out.println(nanos[count / 2]);
                }
            }
        }
    }

    private static void send(KafkaProducer<byte[], byte[]> producer, int count, int size) {
        byte[] value = new byte[size];
        for (int i = 0; i < count; i++) {
            var _ = producer.send(new ProducerRecord<>(PARTITION.topic(), value));
        }
    }

    private static void receive(KafkaConsumer<byte[], byte[]> consumer, int count) {
        for (int left = count; left > 0; ) {
            left -= consumer.poll(Duration.ofSeconds(1)).count();
        }
    }
}
