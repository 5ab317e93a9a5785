package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/// How much may be on its way, when it leaves, and who must wait for it.
class FlowTest extends Contract {
    /// Two ends in this JVM, whose workers the test polls when it chooses.
    private final class Pair {
        final Client near = new Client();
        final Client far;
        final Worker farWorker;

        Pair(Worker farWorker, Client far) {
            assumeFalse(transport.equals("ofi:shm"), "it cannot join two endpoints of one process");
            this.far = far;
            this.farWorker = farWorker;
            InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            try (Listener listener = farWorker.listen(any, request -> farWorker.accept(request, far))) {
                near.endpoint = worker.connect(listener.address(), near);
                until(() -> near.connected && far.connected);
            }
            own(() -> {
                near.endpoint.abort();
                far.endpoint.abort();
            });
        }

        void until(BooleanSupplier condition) {
            long start = System.nanoTime();
            while (!condition.getAsBoolean()) {
                assertThat(millisSince(start)).as("still waiting").isLessThan(30_000L * SLOWNESS);
                worker.await(Duration.ofMillis(1));
                farWorker.poll();
            }
        }
    }

    @Test
    void everyConnectionOfAWorkerTakesThousandsOfSmallMessagesAtOnce() {
        Worker farWorker = fabric.newWorker();
        for (int connection = 0; connection < 20 / SLOWNESS; connection++) {
            Pair pair = new Pair(farWorker, new Client());
            for (int i = 0; i < 4000; i++) {
                assertThat(pair.near.endpoint.send(new byte[8])).isTrue();
            }
            pair.until(() -> pair.far.messages.size() == 4000);
        }
    }

    @Test
    void aLoneMessageLeavesAtOnceAndABurstWithAPush() {
        assumeFalse(transport.contains(";"), "a layered provider sends only while it is polled");
        Pair pair = new Pair(fabric.newWorker(), new Client());
        worker.poll();

        pair.near.endpoint.claim(8).close();
        assertThat(pair.near.endpoint.send(new byte[1])).isTrue();
        pair.far.until(() -> pair.far.messages.size() == 1);
        IntStream.range(0, 100).forEach(_ -> pair.near.endpoint.send(new byte[8]));
        pair.near.endpoint.push();
        pair.far.until(() -> pair.far.messages.size() == 101);
    }

    @Test
    void aSlowHandlerWithAFastSenderLeavesItsWorkerTimeForOthers() {
        Pair pair = new Pair(fabric.newWorker(), new Client() {
            @Override
            public void onMessage(Endpoint source, Message message) {
                super.onMessage(source, message);
                LockSupport.parkNanos(100_000);
            }
        });
        for (int i = 0; i < 1500; i++) {
            assertThat(pair.near.endpoint.send(new byte[] {(byte) i})).isTrue();
        }

        int[] seen = {0};
        pair.until(() -> {
            assertThat(pair.far.messages.size() - seen[0]).as("in one poll").isLessThan(500);
            seen[0] = pair.far.messages.size();
            return seen[0] == 1500;
        });
        IntStream.range(0, 1500)
                .forEach(i -> assertThat(pair.far.messages.remove()).containsExactly((byte) i));
    }

    @Test
    void aSlowHandlerStillAnswersAPeerThatHasBegunToClose() {
        Pair pair = new Pair(fabric.newWorker(), new Client() {
            @Override
            public void onMessage(Endpoint source, Message message) {
                LockSupport.parkNanos(100_000);
                assertThat(source.send(new byte[1])).isTrue();
            }
        });
        IntStream.range(0, 500).forEach(_ -> pair.near.endpoint.send(new byte[1]));
        pair.near.endpoint.close();

        pair.until(() -> pair.near.closed && pair.far.closed);
        assertThat(pair.far.cause).isNull();
        assertThat(pair.near.messages).hasSize(500);
    }

    @Test
    void aSlowHandlerGetsWhatArrivedBeforeItsPeerGaveUp() {
        Pair pair = new Pair(fabric.newWorker(), new Client() {
            @Override
            public void onMessage(Endpoint source, Message message) {
                super.onMessage(source, message);
                LockSupport.parkNanos(100_000);
            }
        });
        IntStream.range(0, 1000).forEach(_ -> pair.near.endpoint.send(new byte[1]));
        pair.until(() -> pair.far.endpoint.counters().messagesReceived() == 1000);
        pair.near.endpoint.abort();

        pair.until(() -> pair.far.closed);
        assertThat(pair.far.cause.kind()).isEqualTo(TransportException.Kind.PEER_LOST);
        assertThat(pair.far.messages).hasSize(1000);
    }

    @Test
    void aRefusedSenderHearsOfRoomThoughAnotherSendFoundItFirst() {
        Pair pair = new Pair(fabric.newWorker(), new Client());
        int sent = 0;
        while (pair.near.endpoint.send(new byte[1000])) {
            sent++;
        }
        for (int idle = 0; idle < 20 && pair.far.messages.size() < sent; idle++) {
            pair.farWorker.await(Duration.ofMillis(1));
        }
        pair.near.endpoint.send(new byte[1000]);

        pair.until(() -> pair.near.writables > 0);
    }

    @Test
    void bothEndsSayWhyAClosedShareEndedTheirConnection() {
        assumeTrue(transport.equals("verbs") || transport.equals("mlx5"), "elsewhere the connection lives");
        Pair pair = new Pair(fabric.newWorker(), new Client());
        Share share = fabric.allocate(64).share(Access.READ);
        RemoteRegion remote = pair.near.endpoint.remote(share.key());
        Region local = fabric.allocate(64);
        share.close();

        pair.near.endpoint.read(local, 0, remote, 0, 64, 0);
        pair.far.endpoint.send(new byte[1000]);

        pair.until(() -> pair.near.closed && pair.far.closed);
        assertThat(pair.near.cause).hasMessageFindingMatch("share (that )?is closed");
        assertThat(pair.far.cause).hasMessageFindingMatch("share (that )?is closed");
    }
}
