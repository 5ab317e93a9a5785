package dev.verbena.core;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.Worker;
import dev.verbena.core.Loopback.End;
import dev.verbena.core.Loopback.Server;
import dev.verbena.core.memory.Key;
import dev.verbena.ffi.RawMemory;
import dev.verbena.lab.Mutations;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Seeded damage to all that a peer can send. `-Dverbena.lab.fuzz.times=N` runs N times as many cases.
///
/// A parser may refuse or accept. It must not throw anything unforeseen, hang, or touch memory that was not shared.
class FuzzTest {
    private static final int TIMES = Integer.getInteger("verbena.lab.fuzz.times", 1);
    private static final int SHARED = 256;

    @RegisterExtension
    final Loopback lab = new Loopback();

    private final Random random = new Random(11);
    private Server server;
    private Worker worker;
    private Region owned;
    private Region local;
    private byte[] key;

    private void open(Supplier<Fabric.Builder> options) {
        server = new Server(lab.worker(options.get()));
        worker = lab.worker(options.get());
        owned = server.worker.fabric().allocate(3 * SHARED);
        key = owned.share(SHARED, SHARED, Access.READ_WRITE).key();
        local = worker.fabric().allocate(3 * SHARED);
        local.segment().asSlice(SHARED, SHARED).fill((byte) 1);
    }

    private void startEveryOperation(Endpoint endpoint, RemoteRegion remote) {
        long length = Math.clamp(remote.size(), 0, SHARED);
        long end = Math.max(0, remote.size() - length);
        endpoint.read(local, SHARED, remote, end, length / 2, 0);
        if (remote.access() == Access.READ_WRITE) {
            endpoint.write(local, SHARED, remote, end, length, 0);
        }
        endpoint.flush(0);
    }

    /// The engine reports what it did not foresee as a failure of the device or the handler.
    private static void assertForeseen(TransportException failure) {
        if (failure != null && (failure.kind() == Kind.DEVICE || failure.kind() == Kind.HANDLER)) {
            throw new AssertionError("not foreseen", failure);
        }
    }

    private void assertOnlySharedMemoryChanged() {
        assertOnlyItsMiddleChanged(local);
        assertOnlyItsMiddleChanged(owned);
    }

    private static void assertOnlyItsMiddleChanged(Region region) {
        assertThat(region.segment().asSlice(0, SHARED).toArray(JAVA_BYTE)).containsOnly(0);
        assertThat(region.segment().asSlice(2 * SHARED).toArray(JAVA_BYTE)).containsOnly(0);
    }

    @ParameterizedTest
    @CsvSource({"tcp, false", "tcp, true", "'shm,tcp', false"})
    void theHandshakeAndTheFrames(String transports, boolean secret, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("secret"), "correct horse battery staple");
        Duration brief = Duration.ofMillis(300);
        open(() -> (secret ? Fabric.builder().secretFile(file) : Fabric.builder())
                .transports(transports)
                .connectTimeout(brief)
                .stallTimeout(brief)
                .closeTimeout(brief));
        Set<Kind> endings = new HashSet<>();
        for (int batch = 0; batch < 3 * TIMES; batch++) {
            List<Relay> relays = new ArrayList<>();
            List<End> ends = new ArrayList<>();
            for (int i = 0; i < 100; i++) {
                Random own = new Random(random.nextLong());
                AtomicInteger spared = new AtomicInteger(own.nextInt(12));
                relays.add(new Relay(
                        server.address, bytes -> spared.getAndDecrement() == 0 ? Mutations.of(bytes, own) : bytes));
                ends.add(talker());
                ends.getLast().endpoint = worker.connect(relays.getLast().address, ends.getLast());
            }
            lab.until(() -> {
                relays.forEach(Relay::step);
                return ends.stream().allMatch(end -> end.closed);
            });
            relays.forEach(Relay::close);
            lab.until(() -> server.accepted.stream().allMatch(end -> end.closed));
            ends.addAll(server.accepted);
            server.accepted.clear();
            ends.forEach(end -> assertForeseen(end.cause));
            ends.forEach(end -> endings.add(end.cause == null ? null : end.cause.kind()));
        }
        server.turnedAway.forEach(FuzzTest::assertForeseen);
        assertThat(endings)
                .as("the damage reached the parsers, and some got past them")
                .contains(Kind.PROTOCOL, null);
        assertOnlySharedMemoryChanged();
    }

    /// Uses every kind of frame, and then closes.
    private End talker() {
        Key claims = Key.decode(key);
        byte[] leased =
                new Key(claims.fabric(), claims.secret(), claims.size(), claims.access(), true, Map.of()).encode();
        return new End() {
            @Override
            public void onConnected(Endpoint source) {
                try {
                    source.send(local.segment());
                    source.fetchAndAdd(source.remote(key), 0, 1, 0);
                    startEveryOperation(source, source.remote(leased));
                } catch (TransportException refused) {
                    assertForeseen(refused);
                }
                source.close();
            }
        };
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "shm"})
    void keysWithARightChecksum(String transport) {
        open(() -> Loopback.builder().transports(transport));
        End client = lab.connect(worker, server);
        int opened = 0;
        for (int i = 0; i < 1000 * TIMES; i++) {
            byte[] body = Mutations.of(Arrays.copyOf(key, key.length - Integer.BYTES), random);
            CRC32C crc = new CRC32C();
            crc.update(body);
            byte[] forged = ByteBuffer.allocate(body.length + Integer.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(body)
                    .putInt((int) crc.getValue())
                    .array();
            try (RemoteRegion remote = client.endpoint.remote(forged)) {
                opened++;
                startEveryOperation(client.endpoint, remote);
                int expected = remote.access() == Access.READ_WRITE ? 3 : 2;
                lab.until(() -> client.completions.size() == expected);
                client.completions.forEach(FuzzTest::assertForeseen);
                client.completions.clear();
            } catch (TransportException refused) {
                assertForeseen(refused);
            }
        }
        assertThat(opened).isGreaterThan(100);
        assertThat(client.closed).isFalse();
        assertOnlySharedMemoryChanged();
    }

    @Test
    void theRecordsOfARing() throws IOException {
        open(() -> Loopback.builder().transports("shm"));
        byte[] name = Key.decode(key).descriptors().get(0);
        int failed = 0;
        boolean carriedOut = false;
        for (int i = 0; i < 150 * TIMES; i++) {
            End client = lab.connect(worker, server);
            End owner = server.accepted.removeLast();
            // A write of 8 bytes, or one of the other kinds, as the second record.
            byte[] record = ByteBuffer.allocate(56)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .putInt((random.nextBoolean() ? 3 : random.nextInt(7)) << 24 | 48)
                    .putInt(2)
                    .putInt(random.nextInt(4))
                    .put(name, 0, 12)
                    .putLong(SHARED - 8)
                    .putLong(8)
                    .putLong(0)
                    .putLong(-1)
                    .array();
            byte[] damaged = Mutations.of(record, random);
            rings().forEach(ring -> RawMemory.setBytes(ring + 4096 + 8, damaged));
            server.worker.poll();
            server.worker.poll();
            client.endpoint.abort();
            lab.until(() -> client.closed && owner.closed);
            assertForeseen(client.cause);
            assertForeseen(owner.cause);
            carriedOut |= owned.segment().get(JAVA_LONG, 2 * SHARED - 8) != 0;
            failed += owner.cause.getMessage().contains("damaged the shared memory") ? 1 : 0;
        }
        assertThat(failed).isPositive();
        assertThat(carriedOut).isTrue();
        assertOnlyItsMiddleChanged(owned);
    }

    private static List<Long> rings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("memfd:verbena-ring"))
                .map(line -> Long.parseLong(line, 0, line.indexOf('-'), 16))
                .toList();
    }
}
