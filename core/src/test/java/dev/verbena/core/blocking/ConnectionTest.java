package dev.verbena.core.blocking;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.Access;
import dev.verbena.BufferPool;
import dev.verbena.Connection;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Messages and remote memory, and how their calls end.
class ConnectionTest extends Pairs {
    @Test
    void aFastSenderIsHeldBackAndLosesNothing() throws Exception {
        Connection accepted = server.accept(LONG);
        client.send(bytes(1000, -1), LONG);
        accepted.receive();
        int[] sent = {0};
        assertThat(kindOf(catchThrowable(() -> {
                    for (; sent[0] < 100_000; sent[0]++) {
                        client.send(bytes(1000, sent[0]), SHORT);
                    }
                })))
                .isEqualTo(Kind.TIMED_OUT);
        Waiting<Boolean> closing = Waiting.on(() -> {
            client.close();
            return true;
        });
        for (int i = 0; i < sent[0]; i++) {
            assertThat(Arrays.equals(accepted.receive(LONG), bytes(1000, i))).isTrue();
        }
        assertThat(accepted.receive(LONG)).isNull();
        assertThat(accepted.receive(far.allocate(8), 0, 8, LONG)).isEqualTo(-1);
        assertThat(closing.outcome()).succeedsWithin(LONG);
        assertThat(kindOf(catchThrowable(() -> accepted.send(new byte[1], LONG))))
                .isEqualTo(Kind.PEER_LOST);
    }

    @Test
    void aLoneCallerPollsItself() throws Exception {
        Connection accepted = server.accept(LONG);
        Loop loop = ((DefaultConnection) accepted).events.loop;
        Thread caller = Thread.currentThread();
        boolean[] led = {false};
        while (!led[0]) {
            Step<Boolean> step = new Step<>(loop, () -> Thread.currentThread().equals(caller));
            led[0] = step.await();
        }
        // The loop's thread takes over again, or nobody would serve this read.
        RemoteRegion remote = client.remote(far.register(Arena.ofAuto().allocateFrom(JAVA_LONG, 7))
                .share(Access.READ_WRITE)
                .key());
        assertThat(client.fetchAndAdd(remote, 0, 1, LONG)).isEqualTo(7);
        assertThat(client.compareAndSwapAsync(remote, 0, 8, 9, LONG))
                .succeedsWithin(LONG)
                .isEqualTo(8L);
    }

    @Test
    void receivesThatTimeOutOrAreCancelledOrInterruptedLoseNoMessage() throws Exception {
        Connection accepted = server.accept(LONG);
        int count = 3000;
        Random random = new Random(16);
        Thread receiver = Thread.currentThread();
        Waiting<Boolean> sender = Waiting.on(() -> {
            for (int i = 0; i < count; i++) {
                client.send(bytes(8, i), LONG);
                if (i % 7 == 0) {
                    LockSupport.parkNanos(50_000);
                    receiver.interrupt();
                }
            }
            return true;
        });
        for (int received = 0; received < count; ) {
            try {
                Duration brief = Duration.ofNanos(random.nextInt(30_000));
                CompletableFuture<byte[]> future = random.nextBoolean() ? accepted.receiveAsync(LONG) : null;
                if (future == null || !future.cancel(false)) {
                    assertThat(future == null ? accepted.receive(brief) : future.join())
                            .isEqualTo(bytes(8, received));
                    received++;
                }
            } catch (InterruptedException interrupted) {
                assertThat(Thread.currentThread()).isEqualTo(receiver);
            } catch (TransportException late) {
                assertThat(late.kind()).isEqualTo(Kind.TIMED_OUT);
            }
        }
        while (!sender.outcome().isDone()) {
            Thread.onSpinWait();
        }
        Thread.interrupted();
        assertThat(catchThrowable(accepted.receiveAsync(LONG).orTimeout(1, TimeUnit.MILLISECONDS)::join))
                .hasCauseInstanceOf(TimeoutException.class);
        client.send(bytes(8, 0), LONG);
        assertThat(accepted.receive(LONG)).isEqualTo(bytes(8, 0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"close", "abort", "peer", "fabric", "interrupt"})
    void everyWaitingCallEndsWithTheCause(String how) throws Exception {
        Connection accepted = server.accept(LONG);
        Duration ever = Duration.ofDays(1);
        Waiting<?> receive = Waiting.on(client::receive);
        Waiting<?> call = Waiting.on(() -> client.call(new byte[1], ever));
        Waiting<?> send = Waiting.on(() -> {
            while (true) {
                client.send(new byte[60_000], ever);
            }
        });
        List<Waiting<?>> all = List.of(receive, call, send);
        switch (how) {
            case "close" -> client.close();
            case "abort" -> client.abort();
            case "peer" -> accepted.abort();
            case "fabric" -> near.close();
            default -> all.forEach(waiting -> waiting.thread().interrupt());
        }
        for (Waiting<?> waiting : all) {
            if (how.equals("interrupt")) {
                assertThat(waiting.failure()).isInstanceOf(InterruptedException.class);
            } else {
                assertThat(kindOf(waiting.failure())).isEqualTo(how.equals("peer") ? Kind.PEER_LOST : Kind.CANCELLED);
            }
        }
        assertThat(client.isOpen()).isEqualTo(how.equals("interrupt"));
    }

    @Test
    void largeMessagesGoBetweenRegionsAndOneThatDoesNotFitWaits() throws Exception {
        Connection accepted = server.accept(LONG);
        Region source = near.allocate(LIMIT);
        source.segment().copyFrom(MemorySegment.ofArray(bytes(LIMIT, 1)));
        Region target = far.allocate(LIMIT);
        for (int size : new int[] {LIMIT, 100, 100_000, LIMIT}) {
            target.segment().fill((byte) 0);
            CompletableFuture<Void> sending = client.sendAsync(source, 0, size, LONG);
            assertThatThrownBy(() -> accepted.receive(target, 0, size / 2, LONG))
                    .hasMessageContaining("has " + size + " bytes");
            assertThat(accepted.receive(target, 0, size, LONG)).isEqualTo(size);
            assertThat(sending).succeedsWithin(LONG);
            assertThat(target.segment()
                            .asSlice(0, size)
                            .mismatch(source.segment().asSlice(0, size)))
                    .isEqualTo(-1);
        }
        assertThat(far.memory().allocated()).as("no copy was made").isLessThan(LIMIT + (2 << 20));
        assertThatThrownBy(() -> client.send(new byte[LIMIT + 1], LONG))
                .hasMessageContaining("VERBENA_MAX_MESSAGE_SIZE");
    }

    @Test
    void aTransferThatTimesOutEndsTheConnectionBeforeItsBufferIsFree() throws Exception {
        Connection accepted = server.accept(LONG);
        BufferPool pool = near.newPool(1 << 20, 1);
        long buffer = pool.lease();
        assertThatThrownBy(() -> client.send(pool.region(), 0, 1 << 20, SHORT))
                .hasMessageContaining("connection was aborted");
        pool.release(buffer);
        assertThat(kindOf(catchThrowable(() -> accepted.receive(LONG)))).isEqualTo(Kind.PEER_LOST);
    }

    @Test
    void aMessageThatLooksLikeARequestStaysAMessage() throws Exception {
        byte[] marked = Arrays.copyOf(HexFormat.of().parseHex("F95652424E4152C101"), 300_000);
        Region region = near.allocate(marked.length);
        region.segment().copyFrom(MemorySegment.ofArray(marked));
        client.send(marked, LONG);
        client.send(region, 0, 16, LONG);
        Connection accepted = server.accept(LONG);
        Region target = far.allocate(marked.length);
        assertThat(accepted.receive(target, 0, marked.length, LONG)).isEqualTo(marked.length);
        assertThat(target.segment().mismatch(region.segment())).isEqualTo(-1);
        assertThat(accepted.receive(LONG)).isEqualTo(Arrays.copyOf(marked, 16));
    }

    @Test
    void closeSaysSoIfMessagesMayBeLost() throws Exception {
        Connection accepted = server.accept(LONG);
        client.send(new byte[1], LONG);
        accepted.abort();
        ((DefaultConnection) client).events.closed.join();
        assertThatThrownBy(client::close).hasMessageContaining("may not have arrived");
        client.close();
    }

    @Test
    void aSendToAPeerThatHasClosedFailsThoughNothingWasEverReceived() throws Exception {
        server.accept(LONG).close();
        assertThat(kindOf(catchThrowable(() -> client.send(new byte[1], Duration.ofDays(1)))))
                .isEqualTo(Kind.PEER_LOST);
        assertThat(client.receive()).isNull();
    }

    @Test
    void connectionsShareAFewThreadsThatEndWithTheirFabric() throws Exception {
        List<CompletableFuture<Connection>> many = Stream.generate(() -> near.connectAsync(server.address()))
                .limit(200)
                .toList();
        many.forEach(CompletableFuture::join);
        Supplier<List<Thread>> threads = () -> Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("verbena-(loop|listener).*"))
                .toList();
        assertThat(threads.get()).hasSizeBetween(3, 2 * Runtime.getRuntime().availableProcessors() + 1);
        InetSocketAddress address = server.address();
        server.close();
        assertThat(many.getLast().join().receive(LONG)).isNull();
        assertThat(kindOf(catchThrowable(server::accept))).isEqualTo(Kind.CANCELLED);
        assertThat(kindOf(catchThrowable(() -> near.connect(address)))).isEqualTo(Kind.UNREACHABLE);
        close();
        for (Thread thread : threads.get()) {
            assertThat(thread.join(LONG)).isTrue();
        }
        assertThatThrownBy(() -> near.connect(address)).hasMessage("the fabric is closed");
    }
}
