package dev.verbena.core.blocking;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.TransportException.Kind;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// Requests and replies.
class RequestsTest extends Pairs {
    @Test
    void manyThreadsEachGetTheirOwnReplies() throws Exception {
        server.start((_, request) -> request);
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Boolean>> all = IntStream.range(0, 5000)
                    .mapToObj(id -> threads.submit(() -> {
                        byte[] request = bytes(id % 500 == 0 ? 600 * id : id % 200, id);
                        return Arrays.equals(client.call(request, LONG), request)
                                && Arrays.equals(client.callAsync(request, LONG).join(), request);
                    }))
                    .toList();
            for (Future<Boolean> each : all) {
                assertThat(each.get()).isTrue();
            }
        }
    }

    @Test
    void aSlowRequestHoldsUpNoOtherAndItsLateReplyIsDropped() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        server.start((_, request) -> {
            if (request.length == 1) {
                release.await();
            }
            return request;
        });
        assertThatThrownBy(() -> client.call(new byte[1], SHORT)).hasMessageContaining("had not replied");
        CompletableFuture<byte[]> slow = client.callAsync(new byte[1], LONG);
        assertThat(client.call(new byte[2], LONG)).hasSize(2);
        release.countDown();
        // A stage may itself wait for a call.
        assertThat(slow.thenApply(_ -> client.callAsync(new byte[3], LONG).join())
                        .join())
                .hasSize(3);
    }

    @Test
    void aHandlersFailureReachesOnlyItsCaller() throws Exception {
        server.start(
                (peer, request) -> switch (request.length) {
                    case 0 -> throw new IOException("no\nsuch key");
                    case 1 -> null;
                    case 2 -> new byte[LIMIT];
                    case 3 -> peer.receive();
                    default -> request;
                },
                Runnable::run);
        List<String> reasons = List.of("IOException: no?such key", "returned null", "over the limit", "must not wait");
        for (int length = 0; length < reasons.size(); length++) {
            byte[] request = new byte[length];
            Throwable failure = catchThrowable(() -> client.call(request, LONG));
            assertThat(kindOf(failure)).isEqualTo(Kind.HANDLER);
            assertThat(failure).hasMessageContaining(reasons.get(length));
        }
        assertThat(client.call(new byte[9], LONG)).hasSize(9);
    }

    @Test
    void aHandlerWritesItsCallersMemoryAndSendsItMessages() throws Exception {
        Region block = far.allocate(4096);
        block.segment().fill((byte) 5);
        server.start((peer, key) -> {
            peer.write(block, 0, peer.remote(key), 0, 4096, LONG);
            peer.send(new byte[7], LONG);
            return new byte[0];
        });
        Region buffer = near.allocate(4096);
        assertThat(client.call(buffer.share(Access.READ_WRITE).key(), LONG)).isEmpty();
        assertThat(buffer.segment().mismatch(block.segment())).isEqualTo(-1);
        assertThat(client.receive(LONG)).hasSize(7);
    }

    @Test
    void aServerHoldsBackAClientWhoseRequestsPileUp() throws Exception {
        Queue<Runnable> held = new ConcurrentLinkedQueue<>();
        server.start((_, _) -> new byte[0], held::add);
        List<CompletableFuture<byte[]>> all = Stream.generate(() -> client.callAsync(new byte[0], LONG))
                .limit(20_000)
                .toList();
        while (held.size() < 16_384) {
            Thread.sleep(5);
        }
        Thread.sleep(30);
        assertThat(held).hasSize(16_384);
        for (int ran = 0; ran < all.size(); ) {
            Runnable next = held.poll();
            if (next != null) {
                next.run();
                ran++;
            }
        }
        assertThat(all.getLast()).succeedsWithin(LONG);
    }

    @Test
    void closingTheServerEndsServeAndReachesEveryCaller() throws Exception {
        CountDownLatch asked = new CountDownLatch(2);
        Waiting<Boolean> serving = Waiting.on(() -> {
            server.serve((_, _) -> {
                asked.countDown();
                Thread.sleep(LONG);
                return new byte[0];
            });
            return true;
        });
        List<Waiting<byte[]>> callers = Stream.generate(() -> Waiting.on(() -> client.call(new byte[0], LONG)))
                .limit(2)
                .toList();
        asked.await();
        assertThatThrownBy(server::accept).hasMessageContaining("already answers requests");
        server.close();
        assertThat(serving.outcome()).succeedsWithin(LONG);
        callers.forEach(caller -> assertThat(caller.failure()).hasMessageContaining("has closed the connection"));
    }

    @Test
    void aPeerThatOnlyReceivesSaysSo() throws Exception {
        var _ = server.accept(LONG).receiveAsync(LONG);
        assertThatThrownBy(() -> client.call(new byte[0], LONG)).hasMessageContaining("nothing answers requests");
    }
}
