package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.EIO;
import static dev.verbena.ffi.libc.Fcntl.O_WRONLY;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.lab.ModelControl;
import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.CompletionChannel;
import dev.verbena.verbs.Ece;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.ReceiveBatch;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.binding.VerbsObjects.ibv_cq_ex;
import dev.verbena.verbs.internal.Internals;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// What libmlx5 does under ordinary verbs queues that would crash or stop the JVM, lose data or mislead.
class Libmlx5FaultsOnModel extends OnModel {
    @Test
    void aSmallMessageLandsInARegionWithAnIovaOfItsOwn() {
        End end = new End(domain(false)).open(QueuePair.Type.RC).toItself();
        MemoryRegion moved = end.domain.register(Arena.ofAuto().allocate(4096, 4096), 0x1000, MemoryAccess.LOCAL_WRITE);
        end.pair.receives().receive(1).buffer(moved, 0, 64).post();

        end.pair
                .sends()
                .send(2)
                .inline(MemorySegment.ofArray(new long[] {42}), 0, 8)
                .unsignaled()
                .post();

        assertThat(end.success().token()).isOne();
        assertThat(moved.segment().get(JAVA_LONG, 0)).isEqualTo(42);
    }

    @Test
    void aFullExtendedQueueLosesNothingThatItAccepted() {
        End end = new End(domain(false))
                .open(QueuePair.Type.RC, builder -> builder.extended().open())
                .toItself();
        ModelControl.pause(true);
        int accepted = 0;
        while (end.pair
                .sends()
                .write(accepted, end.memory.remote(), accepted)
                .inline(MemorySegment.ofArray(new byte[] {1}), 0, 1)
                .post()) {
            accepted++;
        }

        ModelControl.step();

        assertThat(end.bytes(0, accepted)).containsOnly(1);
        assertThat(end.bytes(accepted, 1)).containsOnly(0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSendBeforeTheQueuePairIsReadyIsRefusedAndNotTakenForAFullQueue(boolean direct) {
        End end = new End(domain(direct)).open(QueuePair.Type.RC);

        assertThatThrownBy(() -> end.write(1).post()).hasMessageContaining("check the queue pair's state");

        end.toItself().write(2).post();
        assertThat(end.success().token()).isEqualTo(2);
    }

    /// From then on libmlx5 leaves a destroyed queue pair's completions in the ring, and would misread them.
    @Test
    void aQueueWhoseRingWasGivenOutIsNoLongerPolledOrMoved() {
        End end = new End(domain(false));

        var _ = Mlx5Device.of(end.domain.device()).ringOf(end.queue);

        Stream.<Runnable>of(() -> end.queue.poll(end), () -> end.queue.arm(false), () -> end.queue.resize(1000))
                .forEach(use -> assertThatThrownBy(use::run)
                        .isInstanceOf(UnsupportedOperationException.class)
                        .hasMessageContaining("ringOf"));
    }

    /// libmlx5 refuses a port that it does not have without setting errno.
    @Test
    void aFailureWithNoErrnoDoesNotTakeAnEarlierOne() {
        End end = new End(domain(false)).open(QueuePair.Type.RC);
        AddressPath nowhere = AddressPath.toLid(9, 1);

        assertThatThrownBy(() -> end.pair.setEce(new Ece(0, 0))).hasMessageContaining("not supported");

        assertThat(catchThrowableOfType(VerbsException.class, () -> end.domain.openAddressHandle(nowhere)))
                .hasMessageContaining("check the path's port")
                .matches(refusal -> refusal.errno() == EIO);
    }

    /// A channel of a device that was removed stays readable, and each read fails.
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aChannelThatCannotBeReadThrows(boolean direct) {
        VerbsDevice device = open("mlx5_0", direct);
        CompletionChannel completions = device.openCompletionChannel();
        EventChannel events = Mlx5Device.of(device).openEventChannel();

        assertThrowsWhileBroken(completions.descriptor(), () -> completions.await(Duration.ZERO));
        assertThrowsWhileBroken(events.descriptor(), () -> events.await(Duration.ZERO));

        assertThat(completions.await(Duration.ZERO)).isNull();
    }

    private static void assertThrowsWhileBroken(int descriptor, Runnable read) {
        CFunction dup2 = NativeLibrary.LIBC.function("int dup2(int, int)");
        long saved = NativeLibrary.LIBC.function("int dup(int)").call(descriptor);
        try (Scratch scratch = new Scratch()) {
            long unreadable = Fcntl.open.call(scratch.string("/dev/null"), O_WRONLY, 0);
            dup2.call(unreadable, descriptor);
            Libc.close.call(unreadable);
            assertThatThrownBy(read::run).hasMessageContaining("the device was removed");
        } finally {
            dup2.call(saved, descriptor);
            Libc.close.call(saved);
        }
    }

    /// A post to a full queue takes the completion queue's lock, which an extended poll holds while it is in Java.
    @ParameterizedTest
    @ValueSource(strings = {"send", "receive", "work queue"})
    void aPostThatWaitsForAnExtendedPollDoesNotStopTheJvm(String kind) throws InterruptedException {
        assumeTrue(ModelControl.isRoce() || !kind.equals("work queue"), "a work queue needs an Ethernet port");
        ProtectionDomain domain = domain(false);
        End end = new End(
                        domain, domain.device().completionQueue(255).extended().open())
                .open(QueuePair.Type.RC)
                .toItself();
        ModelControl.pause(true);
        end.write(1).post();
        ModelControl.step();
        Runnable overfill = overfiller(kind, end);
        overfill.run();
        long queue = Internals.get().handleOf(end.queue).address();
        // Nothing in a stopped JVM could end this test.
        CFunction alarm = NativeLibrary.LIBC.function("unsigned int alarm(unsigned int)");
        Thread poster = new Thread(overfill);

        try (Scratch scratch = new Scratch()) {
            assertThat(ibv_cq_ex.start_poll.call(queue, queue, scratch.allocate(64)))
                    .isZero();
            alarm.call(20);
            poster.start();
            Thread.sleep(100);
            System.gc();
        } finally {
            alarm.call(0);
            ibv_cq_ex.end_poll.call(queue, queue);
        }

        assertThat(poster.join(End.LONG)).isTrue();
    }

    /// Returns what posts until a queue is full.
    private static Runnable overfiller(String kind, End end) {
        if (kind.equals("send")) {
            return () -> {
                while (end.write(2).post()) {}
            };
        }
        ReceiveBatch receives = end.pair.receives();
        if (kind.equals("work queue")) {
            WorkQueue own = Mlx5Device.of(end.domain.device())
                    .workQueue(end.domain, end.queue)
                    .open();
            own.modify(WorkQueue.State.READY);
            receives = own.receives();
        }
        ReceiveBatch batch = receives;
        return () -> {
            while (batch.receive(2).post()) {}
        };
    }
}
