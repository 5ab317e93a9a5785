package dev.verbena.examples.kv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Fabric;
import dev.verbena.TransportException;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KvTest {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int PUTS = 2_000;

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void servesUntilTheServerDies(String transport) throws Exception {
        try (Child server = new Jvm().start(KvServer.class, LOOPBACK, 0, 2);
                Fabric fabric = Fabric.builder().transports(transport).open()) {
            InetSocketAddress address = new InetSocketAddress(InetAddress.ofLiteral(LOOPBACK), portOf(server));
            try (KvClient reader = new KvClient(fabric, address);
                    KvClient writer = new KvClient(fabric, address)) {
                assertThat(reader.get("a")).isNull();
                raceGetsWithPuts(reader, writer);

                // Of two slots, "a" and "c" want the same one.
                String largest = "x".repeat(249);
                writer.put("c", largest);
                assertThat(reader.get("c")).isEqualTo(largest);
                assertThatThrownBy(() -> writer.put("c", largest + "x")).hasMessageContaining("251 bytes");
                assertThatThrownBy(() -> writer.put("b", "")).hasMessageContaining("table is full");
                assertThat(reader.get("b")).isNull();

                server.kill();
                assertThatThrownBy(() -> writer.put("a", "")).hasMessageContaining("lost the connection");
                // On shm, reads of the mapping may succeed until the worker has heard of the death.
                assertThatThrownBy(() -> {
                            for (int i = 0; i < 1_000_000; i++) {
                                reader.get("a");
                            }
                        })
                        .isInstanceOf(TransportException.class);
            }
        }
    }

    @Test
    void aSlotWithHalvesOfTwoPutsIsTorn() {
        byte[] slot = new Entry("a", version(1)).encode();
        System.arraycopy(new Entry("a", version(2)).encode(), 0, slot, 0, Entry.SLOT_SIZE / 2);
        assertThat(Entry.decode(slot)).isNull();
        assertThat(Entry.isVacant(slot)).isFalse();
    }

    @Test
    void theClientRunsFromTheCommandLine() {
        try (Child server = new Jvm().start(KvServer.class, LOOPBACK, 0, 2)) {
            int port = portOf(server);
            new Jvm().run(KvClient.class, LOOPBACK, port, "colour", "violet").successfully();
            assertThat(new Jvm().run(KvClient.class, LOOPBACK, port, "colour"))
                    .isEqualTo(new Child.Result(0, "violet", ""));
        }
    }

    private static void raceGetsWithPuts(KvClient reader, KvClient writer) throws Exception {
        writer.put("a", version(0));
        FutureTask<Boolean> puts = new FutureTask<>(() -> {
            for (int i = 1; i <= PUTS; i++) {
                writer.put("a", version(i));
            }
            return true;
        });
        Thread.startVirtualThread(puts);
        String newest = version(0);
        while (!puts.isDone()) {
            String value = reader.get("a");
            assertThat(value).matches("(\\d{4})\\1{59}").isGreaterThanOrEqualTo(newest);
            newest = value;
        }
        assertThat(puts.get()).isTrue();
        assertThat(reader.get("a")).isEqualTo(version(PUTS));
    }

    /// Repeats the number across the slot, so that a mix of two versions shows.
    private static String version(int number) {
        return "%04d".formatted(number).repeat(60);
    }

    private static int portOf(Child server) {
        return Integer.parseInt(server.readLine().replace("Listening on port ", ""));
    }
}
