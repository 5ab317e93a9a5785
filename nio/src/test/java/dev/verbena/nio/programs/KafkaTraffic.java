package dev.verbena.nio.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/// Kafka's producer and consumer. Each partition carries a [Noise], so no record can be lost, doubled or moved.
///
/// The arguments are the number of brokers and the clients' settings. For each line of input it produces and consumes a
/// batch, and answers with the bytes. The line `in-sync` waits for every replica instead.
public final class KafkaTraffic {
    private static final String TOPIC = "noise";
    private static final int RECORDS = 400;

    private final Noise[] sent;
    private final Noise[] received;

    private KafkaTraffic(int partitions) {
        sent = Stream.generate(Noise::new).limit(partitions).toArray(Noise[]::new);
        received = Stream.generate(Noise::new).limit(partitions).toArray(Noise[]::new);
    }

    public static void main(String[] arguments) throws Exception {
        int brokers = Integer.parseInt(arguments[0]);
        Properties settings = new Properties();
        settings.load(new StringReader("group.id=readers\nauto.offset.reset=earliest\n" + arguments[1]));
        KafkaTraffic traffic = new KafkaTraffic(brokers);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (Admin admin = Admin.create(settings);
                var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
                var consumer =
                        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            while (admin.describeCluster().nodes().get().size() < brokers) {
                Thread.sleep(200);
            }
            admin.createTopics(List.of(new NewTopic(TOPIC, brokers, (short) brokers)))
                    .all()
                    .get();
            consumer.subscribe(List.of(TOPIC));
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                System.out.println(line.equals("in-sync") ? awaitReplicas(admin) : traffic.batch(producer, consumer));
            }
        }
    }

    private long batch(KafkaProducer<byte[], byte[]> producer, KafkaConsumer<byte[], byte[]> consumer)
            throws Exception {
        long before = total(sent);
        List<Future<RecordMetadata>> sends = IntStream.range(0, RECORDS)
                .mapToObj(i -> producer.send(
                        new ProducerRecord<>(TOPIC, i % sent.length, null, sent[i % sent.length].next(1 + 50 * i))))
                .toList();
        while (total(received) < total(sent)) {
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
                received[record.partition()].check(ByteBuffer.wrap(record.value()));
            }
        }
        for (Future<RecordMetadata> send : sends) {
            send.get();
        }
        return total(received) - before;
    }

    private static String awaitReplicas(Admin admin) throws Exception {
        while (admin.describeTopics(List.of(TOPIC)).allTopicNames().get().get(TOPIC).partitions().stream()
                .anyMatch(each -> each.isr().size() < each.replicas().size())) {
            Thread.sleep(200);
        }
        return "in sync";
    }

    private static long total(Noise[] partitions) {
        return Stream.of(partitions).mapToLong(Noise::position).sum();
    }
}
