package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.BufferPool;
import dev.verbena.Counters;
import dev.verbena.Endpoint;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.lab.Child;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/// Messages that are larger than one record.
class LargeMessagesTest extends Contract {
    static final int LIMIT = 3 << 20;
    private static final int SMALL = (64 << 10) + 256;
    private static final Map<String, PeerProcess> PEERS = new HashMap<>();

    private Client connectLarge(Client client) {
        reopen(options -> options.maxMessageSize(LIMIT));
        Child jvm = sharedJvm();
        return connect(PEERS.computeIfAbsent(transport, _ -> PeerProcess.takingLargeMessages(jvm, transport)), client);
    }

    private static byte[] echoed(int length) {
        byte[] message = Pattern.of(length, length);
        message[0] = Peer.ECHO;
        return message;
    }

    @Test
    void everySizeComesBackWholeAndInOrderWithSmallOnes() {
        Client client = connectLarge(new Client());
        assertThat(client.endpoint.maxMessageSize()).isEqualTo(LIMIT);
        int[] sizes = {SMALL + 1, 1, SMALL, SMALL + 8, 2 * SMALL, (256 << 10) - 1, 9, 256 << 10, 7, LIMIT, 1 << 20, 5};
        IntStream.of(sizes).forEach(size -> client.send(echoed(size)));
        for (int size : sizes) {
            assertThat(Arrays.equals(client.receive(), echoed(size)))
                    .as("%d bytes", size)
                    .isTrue();
        }
        Counters counters = client.endpoint.counters();
        assertThat(List.of(counters.messagesSent(), counters.messagesReceived()))
                .containsOnly((long) sizes.length);
        assertThat(List.of(counters.bytesSent(), counters.bytesReceived()))
                .containsOnly((long) IntStream.of(sizes).sum());
        assertThat(counters.operationsSucceeded()).isZero();
        assertThatThrownBy(() -> client.endpoint.send(new byte[LIMIT + 1]))
                .hasMessageContainingAll("limit of " + LIMIT, "maxMessageSize");
    }

    @Test
    void closingDeliversWhatWasAcceptedInBothDirections() {
        int count = 60 / SLOWNESS;
        int largest = 600_000;
        Client client = connectLarge(new Client());
        client.ask(Peer.COUNT, largest);
        LongStream.range(0, count).forEach(number -> client.send(Pattern.numbered(number, largest)));
        client.endpoint.close();
        assertThat(client.untilClosed()).isNull();
        assertThat(PEERS.get(transport).endOf(client.endpoint)).isEqualTo("got " + count + ", closed");

        Client receiver = connect(PEERS.get(transport));
        receiver.endpoint.pause();
        receiver.send(Peer.command(Peer.STREAM, count, largest, 1));
        Client.during(worker, 30);
        assertThat(receiver.messages).isEmpty();
        receiver.endpoint.resume();
        assertThat(receiver.untilClosed()).isNull();
        assertThat(receiver.messages).hasSize(count);
        LongStream.range(0, count)
                .forEach(number -> assertThat(
                                Arrays.equals(receiver.messages.remove(), Pattern.numbered(number, largest)))
                        .isTrue());
    }

    @Test
    void aMessageGoesFromOneRegionIntoAnother() {
        List<Long> addresses = new ArrayList<>();
        int[] announced = {0};
        Client client = connectLarge(new Client() {
            @Override
            public void onLargeMessage(Endpoint source, int length) {
                announced[0] = length;
                source.pause();
            }

            @Override
            public void onMessage(Endpoint source, Message message) {
                addresses.add(message.segment().address());
                super.onMessage(source, message);
            }
        });
        BufferPool pool = fabric.newPool(1 << 20, 2);
        for (int size : new int[] {100_000, 1 << 20}) {
            Region source = fabric.allocate(size + 3);
            source.segment().asSlice(3).copyFrom(MemorySegment.ofArray(echoed(size)));
            client.until(() -> client.endpoint.send(source, 3, size, size));
            source.close();
            client.until(() -> announced[0] == size);
            long buffer = pool.lease();
            client.endpoint.receiveInto(pool.region(), pool.offset(buffer));
            assertThatThrownBy(() -> pool.release(buffer)).hasMessageContaining("still has the buffer");
            client.endpoint.resume();
            assertThat(Arrays.equals(client.receive(), echoed(size))).isTrue();
            assertThat(addresses.getLast()).isEqualTo(pool.segment(buffer).address());
            pool.release(buffer);
        }
        assertThat(client.succeed(() -> client.endpoint.send(fabric.allocate(8), 0, 8, 8)))
                .isZero();
        client.until(() -> client.completions.size() == 3);
        assertThat(client.completions).extracting(Client.Done::token).containsExactly(100_000L, 1L << 20, 8L);
        assertThatThrownBy(() -> client.endpoint.receiveInto(pool.region(), 0)).hasMessageContaining("onLargeMessage");
    }

    @Test
    void aPausedPeerPushesBackAndAnAbortEndsWhatItHasNotTaken() {
        Client client = connectLarge(new Client());
        client.ask(Peer.PAUSE);
        assertThat(client.endpoint.send(fabric.allocate(1 << 20), 0, 1 << 20, 7))
                .isTrue();
        int accepted = 0;
        for (int i = 0; i < 20; i++) {
            accepted += client.endpoint.send(new byte[LIMIT]) ? 1 : 0;
            worker.poll();
        }
        assertThat(accepted).isBetween(1, 2);
        client.endpoint.abort();
        assertThat(client.untilClosed()).isNotNull();
        assertThat(client.completions)
                .singleElement()
                .satisfies(done -> assertThat(done.failure()).isNotNull());
    }
}
