package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.ETIMEDOUT;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaDevice;
import dev.verbena.cuda.CudaMemory;
import dev.verbena.cuda.CudaStream;
import dev.verbena.lab.Allocations;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.ModelControl;
import dev.verbena.lab.OtherCudaLibrary;
import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.PreparedRequest;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion.Status;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Queue pairs that a CUDA stream rings and waits for.
///
/// The model cannot reach a real GPU's memory, so on one only the rings and data of the host are tried.
@ParameterizedClass(name = "completions on the GPU: {0}")
@ValueSource(booleans = {false, true})
class StreamsOnModel extends OnModel {
    @Parameter
    boolean onGpu;

    private CudaDevice gpu;
    private CudaStream stream;
    private ProtectionDomain domain;
    private StreamQueuePair pair;

    /// The stream's end and its peer, which the processor drives.
    private End near;

    private End far;

    @BeforeEach
    void openDevices() {
        Gpus.use();
        assumeFalse(onGpu && Gpus.areReal(), "the model cannot reach a real GPU's memory");
        gpu = Cuda.open(0);
        stream = gpu.newStream();
        domain = domain(true);
    }

    @AfterEach
    void theGpuHasNothingLeft() {
        if (gpu != null) {
            gpu.close();
        }
        until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().equals("verbena-stream-watchdog")));
        assertThat(Gpus.liveObjects()).isZero();
    }

    private static void until(BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(1000)) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(End.LONG);
        }
    }

    private StreamQueuePair open(CudaStream on, UnaryOperator<StreamQueuePair.Builder> options) {
        StreamQueuePair.Builder builder =
                Mlx5Device.of(domain.device()).queuePairOn(on, domain).size(8, 1);
        return options.apply(onGpu ? builder.completionsOnGpu() : builder).open();
    }

    private End endOf(StreamQueuePair opened) {
        End end = new End(domain, null);
        end.pair = opened.queuePair();
        return end.init();
    }

    private void connect(UnaryOperator<StreamQueuePair.Builder> options) {
        pair = open(stream, options);
        far = new End(open("mlx5_1", true).openProtectionDomain()).open(QueuePair.Type.RC);
        near = endOf(pair).connect(far);
        far.connect(near);
    }

    private void connect() {
        connect(options -> options);
    }

    private void post(PreparedRequest request, long token, CompletionHandler handler) {
        until(() -> request.post(token) || pair.poll(handler) < 0);
    }

    private void waitForAMessage() {
        near.receive(1, 0, 8);
        pair.ringReceives().awaitReceives(1).submit();
        assertThat(stream.isIdle()).isFalse();
    }

    private VerbsException pollUntilItThrows() {
        List<VerbsException> thrown = new ArrayList<>();
        until(() -> {
            try {
                return pair.poll(near) < 0;
            } catch (VerbsException e) {
                return thrown.add(e);
            }
        });
        return thrown.getFirst();
    }

    /// Each step's send carries what the fill before it made, and the copy behind it takes what its receive got. The
    /// processor runs as far ahead as the queues allow. GPU 1 has peer memory, and no flush.
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void kernelsAndTransfersStayInOrderOverManyLaps(int ordinal) {
        assumeFalse(Gpus.areReal(), "the model cannot reach a real GPU's memory");
        try (CudaDevice own = Cuda.open(ordinal)) {
            int steps = 700;
            stream = own.newStream();
            pair = open(stream, options -> options);
            near = endOf(pair).toItself();
            CudaMemory data = own.allocate(2 + steps);
            MemoryRegion region = GpuMemory.of(data).register(domain, MemoryAccess.LOCAL_WRITE);
            PreparedRequest send =
                    near.pair.sends().send(0).buffer(region, 0, 1).prepare();
            PreparedRequest receive =
                    near.pair.receives().receive(0).buffer(region, 1, 1).prepare();
            byte[] expected = new byte[steps];

            for (int step = 0; step < steps; step++) {
                expected[step] = (byte) (1 + step % 251);
                post(send, step, near);
                post(receive, steps + step, near);
                stream.fill(data, 0, 1, expected[step]);
                pair.ringReceives().ringSends().awaitSends(1).awaitReceives(1).submit();
                stream.copy(data, 1, data, 2 + step, 1);
            }
            stream.synchronize();
            until(() -> pair.poll(near) == 0);

            byte[] got = new byte[steps];
            data.read(2, MemorySegment.ofArray(got));
            assertThat(got).isEqualTo(expected);
            assertThat(near.done).allMatch(done -> done.status() == Status.SUCCESS);
            assertThat(near.done.stream().map(End.Done::token).sorted())
                    .containsExactlyElementsOf(
                            LongStream.range(0, 2L * steps).boxed().toList());
        }
    }

    /// Past 65,536 blocks the record's count wraps too.
    @Test
    void anyMixOfBatchesWaitsAndPollsCompletesEachSignaledWriteOnceAndInOrder() {
        connect(options -> options.size(128, 7));
        Random random = new Random(5);
        long[] next = {0};
        CompletionHandler inOrder = done -> {
            done.requireSuccess();
            assertThat(done.token()).isEqualTo(next[0]++);
        };
        long signaled = 0;
        long awaited = 0;

        for (int written = 0; written < 36_000; ) {
            for (int left = 1 + random.nextInt(60); left > 0; left--, written++) {
                var batch = near.pair.sends().write(signaled, far.memory.remote(), 0);
                for (int buffer = 0; buffer < (written % 8 == 0 ? 1 : 6); buffer++) {
                    batch.buffer(near.memory, buffer, 1);
                }
                if (left > 1 && random.nextBoolean()) {
                    batch.unsignaled();
                } else {
                    signaled++;
                }
                until(() -> batch.post() || pair.poll(inOrder) < 0);
            }
            pair.ringSends();
            int count = random.nextInt(3) == 0 ? 0 : random.nextInt((int) (signaled - awaited) + 1);
            awaited += count;
            pair.awaitSends(count).submit();
        }
        long all = signaled;
        until(() -> pair.poll(inOrder) >= 0 && next[0] == all);

        stream.synchronize();
        assertThat(pair.failure()).isNull();
    }

    @Test
    void nothingStartsBeforeTheStreamGetsThereAndACompletionWaitsForItsWait() {
        connect();
        near.memory.segment().set(JAVA_BYTE, 0, (byte) 7);
        try (OtherCudaLibrary kernel = new OtherCudaLibrary(true)) {
            kernel.hold(stream.handle());
            near.pair
                    .sends()
                    .write(1, far.memory.remote(), 0)
                    .buffer(near.memory, 0, 1)
                    .post();
            near.receive(2, 8, 8);
            far.pair.sends().send(3).buffer(far.memory, 8, 8).post();
            pair.ringSends().ringReceives().submit();
            kernel.hold(stream.handle());
            pair.awaitReceives(1).submit();
            ModelControl.step();
            assertThat(far.bytes(0, 1)).containsExactly(0);
            assertThat(pair.poll(near) + far.queue.poll(far)).isZero();

            kernel.letGoOfFirst();
            assertThat(far.success().token()).isEqualTo(3);
            until(() -> pair.poll(near) > 0);
            assertThat(far.bytes(0, 1)).containsExactly(7);
            assertThat(pair.poll(near)).isZero();
            assertThat(near.done).extracting(End.Done::token).containsExactly(1L);
        }
        until(() -> pair.poll(near) > 0);
        assertThat(near.done).extracting(End.Done::token).containsExactly(1L, 2L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRefusedWriteOrAPeerThatIsGoneReleasesEveryWaitAndIsReported(boolean gone) {
        connect();
        RemoteBuffer target = far.memory.remote();
        (gone ? (Runnable) far.pair::close : (Runnable) far.memory::close).run();
        near.receive(1, 0, 8);
        near.pair.sends().write(2, target, 0).buffer(near.memory, 0, 8).post();
        pair.ringReceives().ringSends().awaitReceives(1).awaitSends(1).submit();

        stream.synchronize();

        Status cause = gone ? Status.RETRIES_EXCEEDED : Status.REMOTE_ACCESS_ERROR;
        assertThat(pollUntilItThrows()).hasMessageContaining(gone ? "the peer is gone" : "the key is stale");
        assertThat(near.done).extracting(End.Done::status).containsExactly(cause, Status.FLUSHED);
        assertThatThrownBy(pair::submit).hasMessage(pair.failure().getMessage());
    }

    /// A paused model flushes nothing, as a dead adapter would.
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSilentPeerTimesOutWhetherOrNotTheAdapterFlushes(boolean flushes) {
        connect(options -> options.timeout(Duration.ofMillis(100)));
        ModelControl.pause(!flushes);
        ModelControl.refuse(flushes ? 0 : 1, 0x0f, 0xbad);
        waitForAMessage();

        stream.synchronize();

        assertThat(pair.failure().errno()).isEqualTo(ETIMEDOUT);
        assertThat(pollUntilItThrows()).hasMessageContainingAll("100 ms", "dead or silent");
        assertThat(near.done).hasSize(flushes ? 1 : 0).allMatch(done -> done.status() == Status.FLUSHED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"abort", "error", "close", "queue pair", "domain", "device", "stream"})
    void everyWayToEndItReleasesTheStream(String way) {
        connect();
        try (CudaStream watcher = gpu.newStream()) {
            waitForAMessage();
            var passed = stream.newEvent();
            passed.record();
            watcher.waitFor(passed);

            switch (way) {
                case "abort" -> pair.abort("its control connection broke");
                case "error" -> near.pair.modify(QueuePairAttributes.to(QueuePair.State.ERROR));
                case "close" -> pair.close();
                case "queue pair" -> near.pair.close();
                case "domain" -> domain.close();
                case "device" -> domain.device().close();
                default -> stream.close();
            }

            watcher.synchronize();
        }
        if (way.matches("abort|error")) {
            assertThat(pollUntilItThrows().isCancelled()).isTrue();
        } else {
            assertThatThrownBy(() -> pair.poll(near)).hasMessageContaining("is closed");
        }
        assertThat(pair.failure()).isNotNull();
    }

    @Test
    void aSubmitThatIsBlockedInCudaIsReleasedByAClose() throws InterruptedException {
        connect(options -> options.size(4096, 1));
        for (int i = 0; i < 4096; i++) {
            near.receive(i, 0, 8);
        }
        List<RuntimeException> thrown = new ArrayList<>();
        Thread submitter = Thread.ofPlatform().start(() -> {
            try {
                for (int i = 0; i < 4096; i++) {
                    pair.ringReceives().awaitReceives(1).submit();
                }
            } catch (IllegalStateException | VerbsException e) {
                thrown.add(e);
            }
        });
        submitter.join(100);

        pair.close();

        submitter.join();
        stream.synchronize();
        assertThat(thrown).allSatisfy(e -> assertThat(e).hasMessageContaining("closed"));
        assertThat(thrown.size()).isBetween(Gpus.areReal() ? 0 : 1, 1);
    }

    @Test
    void aHandlerMayCloseIt() {
        connect();
        near.pair.sends().write(1, far.memory.remote(), 0).post();
        pair.ringSends().awaitSends(1).submit();

        until(() -> pair.poll(_ -> pair.close()) > 0);

        assertThatThrownBy(pair::ringSends).hasMessageContaining("is closed");
    }

    @Test
    void misuseThatWouldHangTheStreamIsRefused() {
        connect();
        near.pair.sends().write(1, far.memory.remote(), 0).post();
        assertThatThrownBy(() -> pair.awaitSends(1)).hasMessageContaining("post and ring them first");
        near.pair.sends().write(2, far.memory.remote(), 0).unsignaled().post();
        assertThatThrownBy(() -> pair.ringSends().awaitSends(2)).hasMessageContaining("since 1 are rung, signaled");
        assertThatThrownBy(() -> pair.awaitReceives(-1)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> near.pair.modify(QueuePairAttributes.to(QueuePair.State.RESET)))
                .hasMessageContaining("cannot be reset");
        assertThatThrownBy(() -> Mlx5Device.of(domain.device()).retire(near.pair, 1, 0))
                .hasMessageContaining("StreamQueuePair.poll");
        assertThatThrownBy(() -> open(stream, options -> options.timeout(Duration.ZERO)))
                .hasMessageContaining("at least 1 ms");
        ProtectionDomain plain = domain(false);
        assertThatThrownBy(() -> Mlx5Device.of(plain.device()).queuePairOn(stream, plain))
                .hasMessageContaining("Mlx5.open");
        pair.awaitSends(1).submit();
        stream.synchronize();
        assertThat(pair.failure()).isNull();
    }

    @Test
    void aRefusalWhileOpeningLeavesNothing() {
        assumeFalse(Gpus.areReal(), "it needs the stand-in");
        try (CudaDevice old = Cuda.open(2)) {
            assertThatThrownBy(() -> open(old.newStream(), options -> options))
                    .hasMessageContaining(onGpu ? "nvidia-peermem" : "cannot ring or wait");
        }
        assertThat(ModelControl.refuseEachCallInTurn(() -> {
                    try {
                        open(stream, options -> options).close();
                    } catch (VerbsException refused) {
                        assertThat(refused).hasMessageNotContaining("null");
                    }
                }))
                .isGreaterThan(3);
    }

    @Test
    void aTriggeredSendMakesNoGarbage() {
        connect(options -> options.size(128, 1));
        PreparedRequest write = near.pair
                .sends()
                .write(0, far.memory.remote(), 0)
                .buffer(near.memory, 0, 8)
                .prepare();
        CompletionHandler check = done -> done.requireSuccess();

        assertThat(Allocations.onceWarm(() -> {
                    for (int i = 0; i < 200; i++) {
                        while (!write.post(i)) {
                            pair.poll(check);
                            LockSupport.parkNanos(1000);
                        }
                        pair.ringSends().awaitSends(1).submit();
                    }
                }))
                .isZero();
    }
}
