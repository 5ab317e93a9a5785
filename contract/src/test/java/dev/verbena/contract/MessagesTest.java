package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.Endpoint;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// The rules for messages, progress and back pressure.
class MessagesTest extends Contract {
    @Test
    void everySizeUpToTheLimitComesBackWhole() {
        Client client = connect();
        int limit = client.endpoint.maxMessageSize();
        assertThat(limit).isGreaterThanOrEqualTo(64 << 10);
        for (int size : new int[] {0, 1, 47, 48, 49, 111, 112, 113, 4079, 4080, 4081, 16_384, 65_536, limit}) {
            byte[] message = Pattern.of(size, size);
            Arrays.fill(message, 0, Math.min(1, size), (byte) Peer.ECHO);
            client.send(message);
            assertThat(client.receive()).isEqualTo(message);
        }
        assertThatThrownBy(() -> client.send(new byte[limit + 1]))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("VERBENA_MAX_MESSAGE_SIZE at the receiver");
    }

    @Test
    void streamsInBothDirectionsAtOnceStayInOrder() {
        int count = 6000 / SLOWNESS;
        int largest = 65_536;
        Client client = connect();
        client.ask(Peer.COUNT, largest);
        client.send(Peer.command(Peer.STREAM, count, largest, 0));
        for (int i = 0; i < count; i++) {
            client.send(Pattern.numbered(i, largest));
        }
        for (int i = 0; i < count; i++) {
            assertThat(Arrays.equals(client.receive(), Pattern.numbered(i, largest)))
                    .as("message %d", i)
                    .isTrue();
        }
        assertThat(client.ask(Peer.COUNT, 1)).isEqualTo(count);
    }

    @Test
    void sendGathersAndCopies() {
        Client client = connect();
        byte[] header = {9, Peer.ECHO, 1, 9};
        for (int size : new int[] {3, 50_000}) {
            byte[] payload = Pattern.of(1, size + 2);
            byte[] expected = ByteBuffer.allocate(2 + size)
                    .put(header, 1, 2)
                    .put(payload, 2, size)
                    .array();
            client.until(() ->
                    client.endpoint.send(MemorySegment.ofArray(header), 1, 2, MemorySegment.ofArray(payload), 2, size));
            Arrays.fill(payload, (byte) 0);
            assertThat(client.receive()).isEqualTo(expected);
        }
    }

    @Test
    void aBadSourceThrowsAndSendsNothing() {
        Client client = connect();
        MemorySegment freed;
        try (Arena arena = Arena.ofConfined()) {
            freed = arena.allocate(10_000);
        }
        for (int length : new int[] {8, 10_000}) {
            assertThatThrownBy(() -> client.endpoint.send(freed, 0, length)).isInstanceOf(IllegalStateException.class);
        }
        assertThatThrownBy(() -> client.endpoint.send(MemorySegment.ofArray(new byte[4]), 2, 3))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThat(client.ask(Peer.COUNT, 1)).isZero();
    }

    @Test
    void aMessageIsValidOnlyDuringItsHandler() {
        List<Object> kept = new ArrayList<>();
        Client client = connect(peer(), new Client() {
            @Override
            public void onMessage(Endpoint source, Message message) {
                kept.addAll(List.of(message, message.segment(), catchThrowable(() -> message.getLong(2))));
                super.onMessage(source, message);
            }
        });
        client.ask(Peer.COUNT, 1);
        assertThatThrownBy(((Message) kept.get(0))::length).hasMessageContaining("only during its handler");
        assertThat(kept.get(2)).isInstanceOf(IndexOutOfBoundsException.class);
        MemorySegment view = (MemorySegment) kept.get(1);
        assertThat(view.isReadOnly()).isTrue();
        worker.close();
        assertThatThrownBy(() -> view.get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void handlersRunOnlyInsideAPoll() throws InterruptedException {
        Client client = connect();
        client.send(Peer.command(Peer.ECHO));
        Thread.sleep(200);
        assertThat(client.messages).isEmpty();
        assertThat(client.receive()).hasSize(1);
    }

    @Test
    void aFullQueueIsAReturnValueAndACallbackTellsOfRoom() {
        Client client = connect();
        client.ask(Peer.SLEEP, 500);
        Client.during(worker, 50);
        int sent = 0;
        while (client.endpoint.send(MemorySegment.ofArray(Pattern.numbered(sent, 1000)))) {
            sent++;
        }
        assertThat(sent).isBetween(1, 50_000);
        int before = client.writables;
        client.until(() -> client.writables > before);
        assertThat(client.ask(Peer.COUNT, 1)).isEqualTo(sent);
    }

    @Test
    void pausingOneEndpointStallsNothingElseAndLosesNothing() {
        int count = 3000 / SLOWNESS;
        Client other = connect();
        Client paused = connect();
        RemoteRegion remote = paused.share(1 << 20);
        Region local = fabric.allocate(1 << 20);
        paused.endpoint.pause();
        paused.send(Peer.command(Peer.STREAM, count, 65_536, 0));
        Client.during(worker, 200);

        assertThat(other.ask(Peer.COUNT, 1)).isZero();
        paused.succeed(() -> paused.endpoint.read(local, 0, remote, 0, local.size(), 0));
        assertThat(paused.messages).isEmpty();

        paused.endpoint.resume();
        for (int i = 0; i < count; i++) {
            assertThat(Arrays.equals(paused.receive(), Pattern.numbered(i, 65_536)))
                    .as("message %d", i)
                    .isTrue();
        }
    }

    @Test
    void aPausedReceiverBoundsItsSenderAndStillServesItsMemory() {
        Client client = connect();
        RemoteRegion remote = client.share(4096);
        client.ask(Peer.PAUSE);
        MemorySegment message = MemorySegment.ofArray(new byte[1000]);
        long accepted = 0;
        for (int idle = 0; idle < 5; idle++) {
            for (; client.endpoint.send(message); idle = 0) {
                assertThat(accepted += 1000).isLessThan(8 << 20);
            }
            Client.during(worker, 20);
        }
        Region local = fabric.allocate(4096);
        client.succeed(() -> client.endpoint.write(local, 0, remote, 0, 4096, 0));
    }

    @Test
    void pausingInsideAHandlerTakesEffectAtOnce() {
        Client client = connect(peer(), new Client() {
            @Override
            public void onMessage(Endpoint source, Message message) {
                super.onMessage(source, message);
                source.pause();
            }
        });
        client.send(Peer.command(Peer.STREAM, 20, 100, 0));
        for (int i = 0; i < 20; i++) {
            assertThat(client.receive()).isEqualTo(Pattern.numbered(i, 100));
            worker.await(Duration.ofMillis(5));
            assertThat(client.messages).isEmpty();
            client.endpoint.resume();
        }
    }

    @Test
    void moreBusyEndpointsThanThePoolHasGrantsAllGetThrough() {
        List<Client> clients = Stream.generate(this::connect).limit(24).toList();
        clients.forEach(client -> client.send(Peer.command(Peer.STREAM, 200 / SLOWNESS, 65_536, 0)));
        for (Client client : clients) {
            client.until(() -> client.messages.size() == 200 / SLOWNESS);
            assertThat(List.copyOf(client.messages).getLast()).isEqualTo(Pattern.numbered(200 / SLOWNESS - 1, 65_536));
        }
    }
}
