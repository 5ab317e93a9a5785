package dev.verbena.mlx5;

import static dev.verbena.mlx5.FlowMatchTest.refuses;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.ffi.RawMemory;
import dev.verbena.lab.ModelControl;
import dev.verbena.mlx5.IndirectKey.Range;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// libmlx5's own queues, indirect keys, VARs and rate limits.
class FeaturesOnModel extends OnModel {
    private ProtectionDomain domain;
    private VerbsDevice device;
    private Mlx5Device mlx5;

    @BeforeEach
    void openDevice() {
        domain = domain(false);
        device = domain.device();
        mlx5 = Mlx5Device.of(device);
    }

    private End binder() {
        return new End(domain).open(QueuePair.Type.RC, pair -> mlx5.openWith(pair, PairFeature.INDIRECT_KEYS));
    }

    @ParameterizedTest
    @CsvSource({"FLOW_TAGS, 64", "WIDE_ENTRIES, 128"})
    void aFeaturedQueueCarriesMessages(CompletionFeature feature, int entrySize) {
        End end = new End(domain, mlx5.openWith(device.completionQueue(15), feature))
                .open(QueuePair.Type.RC, mlx5::openWith)
                .toItself();
        end.memory.segment().set(JAVA_LONG, 0, 42);
        end.receive(1, 64, 8);
        end.pair.sends().send(2).buffer(end.memory, 0, 8).post();
        assertThat(List.of(end.success().token(), end.success().token())).containsExactlyInAnyOrder(1L, 2L);
        assertThat(end.memory.segment().get(JAVA_LONG, 64)).isEqualTo(42);
        assertThat(mlx5.ringOf(end.queue).entrySize()).isEqualTo(entrySize);
    }

    @Test
    void aPeerSeesAKeysRangesAsOneBuffer() {
        End owner = binder();
        End peer = new End(open("mlx5_1", false).openProtectionDomain())
                .open(QueuePair.Type.RC)
                .connect(owner);
        owner.connect(peer);
        MemoryRegion first = domain.allocate(4096, MemoryAccess.LOCAL_WRITE);
        MemoryRegion second = domain.allocate(4096, MemoryAccess.LOCAL_WRITE);
        IndirectKey key = mlx5.openIndirectKey(domain, 2);
        List<Range> both = List.of(new Range(second, 100, 3), new Range(first, 7, 2));
        assertThat(key.bind(owner.pair, 9, both, MemoryAccess.REMOTE_WRITE)).isTrue();
        assertThat(owner.success().token()).isEqualTo(9);
        assertThat(key.remote().size()).isEqualTo(5);

        peer.memory.segment().setString(0, "hello");
        peer.pair.sends().write(1, key.remote(), 0).buffer(peer.memory, 0, 5).post();
        peer.success();
        assertThat(second.segment().getString(100) + "|" + first.segment().getString(7))
                .isEqualTo("hel|lo");

        assertThat(key.bind(owner.pair, 10, List.of(new Range(second, 101, 2)), MemoryAccess.REMOTE_READ))
                .isTrue();
        owner.success();
        first.close();
        RemoteBuffer remote = key.remote();
        peer.pair.sends().read(2, remote, 0).buffer(peer.memory, 100, 2).post();
        peer.success();
        assertThat(peer.memory.segment().getString(100)).isEqualTo("el");

        second.close();
        assertThatIllegalStateException().isThrownBy(key::remote).withMessage("the indirect key is closed");
        peer.pair.sends().read(3, remote, 0).buffer(peer.memory, 100, 2).post();
        assertThat(peer.next().status()).isEqualTo(WorkCompletion.Status.REMOTE_ACCESS_ERROR);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bindingOnAFullQueueHarmsNoEarlierRequest(boolean boundBefore) {
        End end = binder().toItself();
        IndirectKey key = mlx5.openIndirectKey(domain, 1);
        List<Range> range = List.of(new Range(end.memory, 0, 8));
        ModelControl.pause(true);
        int posted = boundBefore && key.bind(end.pair, 0, range) ? 1 : 0;
        while (end.write(posted).post()) {
            posted++;
        }
        end.pair.sends().clear();
        assertThat(key.bind(end.pair, -1, range, MemoryAccess.REMOTE_READ)).isFalse();
        ModelControl.pause(false);
        for (int token = 0; token < posted; token++) {
            assertThat(end.success().token()).isEqualTo(token);
        }
        assertThat(key.bind(end.pair, 99, range)).isTrue();
        assertThat(end.success().token()).isEqualTo(99);
    }

    @Test
    void misusedKeysAreExplained() {
        End end = binder();
        IndirectKey key = mlx5.openIndirectKey(domain, 4);
        Range range = new Range(end.memory, 0, 8);
        List<Range> one = List.of(range);
        assertThatIllegalStateException().isThrownBy(key::remote).withMessageContaining("bind it first");
        assertThatThrownBy(() -> key.bind(end.pair, 1, one)).hasMessageContaining("ready to send");
        end.toItself();
        refuses(() -> key.bind(end.pair, 1, List.of()), "from 1 to 4");
        refuses(() -> key.bind(end.pair, 1, Collections.nCopies(5, range)), "from 1 to 4");
        refuses(() -> key.bind(end.pair, 1, List.of(new Range(end.memory, 0, 0))), "length");
        refuses(() -> key.bind(end.pair, 1, one, MemoryAccess.ON_DEMAND), "belong to the regions");
        List<Range> readOnly = List.of(new Range(domain.allocate(8), 0, 8));
        refuses(() -> key.bind(end.pair, 1, readOnly, MemoryAccess.REMOTE_WRITE), "LOCAL_WRITE");
        assertThatThrownBy(() -> key.bind(end.pair, 1, List.of(new Range(end.memory, 1 << 16, 1))))
                .isInstanceOf(IndexOutOfBoundsException.class);
        refuses(() -> key.bind(new End(domain).open(QueuePair.Type.RC).pair, 1, one), "INDIRECT_KEYS");
        QueuePair extended =
                domain.queuePair(QueuePair.Type.RC, end.queue).extended().open();
        refuses(() -> key.bind(extended, 1, one), "INDIRECT_KEYS");
        QueuePair narrow = mlx5.openWith(domain.queuePair(QueuePair.Type.RC, end.queue), PairFeature.INDIRECT_KEYS);
        refuses(() -> mlx5.openIndirectKey(domain, 8).bind(narrow, 1, Collections.nCopies(8, range)), "size of 128");
        refuses(
                () -> mlx5.openIndirectKey(device.openProtectionDomain(), 1).bind(end.pair, 1, one),
                "another protection");
    }

    @Test
    void aWorkQueueTakesReceivesAndFlushesThem() {
        End end = new End(domain);
        WorkQueue queue = mlx5.workQueue(domain, end.queue).size(4, 2).open();
        queue.modify(WorkQueue.State.READY);
        for (int token = 0; token < 5; token++) {
            queue.receives().receive(token).buffer(end.memory, 0, 100).buffer(end.memory, 100, 28);
            assertThat(queue.receives().post()).isEqualTo(token < 4);
        }
        WorkRings ring = queue.ring();
        assertThat(List.of(ring.receiveEntries(), ring.receiveStride())).containsExactly(4, 32);
        assertThat(Integer.reverseBytes(RawMemory.getInt(ring.receiveAddress())))
                .isEqualTo(100);
        assertThat(Integer.reverseBytes(RawMemory.getInt(ring.recordAddress()))).isEqualTo(4);

        queue.modify(WorkQueue.State.ERROR);
        for (int token = 0; token < 4; token++) {
            End.Done done = end.next();
            assertThat(done.status()).isEqualTo(WorkCompletion.Status.FLUSHED);
            assertThat(done.token()).isEqualTo(token);
        }
        assertThatThrownBy(() -> queue.modify(WorkQueue.State.READY)).hasMessageContaining("the order is");
        end.queue.close();
        assertThatIllegalStateException().isThrownBy(queue.receives()::post).withMessage("the work queue is closed");
        assertThatIllegalStateException().isThrownBy(queue::ring);
    }

    @Test
    void aWorkQueueHasTheStridesThatTheAdapterAllows() {
        WorkQueue.Builder builder =
                mlx5.workQueue(domain, device.completionQueue(8).open());
        WorkQueue plain = builder.open();
        WorkQueue striding = builder.strides(64, 512).open();
        assertThat(striding.number()).isNotEqualTo(plain.number());
        assertThat(List.of(plain.ring().receiveStride(), striding.ring().receiveStride()))
                .containsExactly(16, 32);
        assertThatIllegalStateException().isThrownBy(striding::receives).withMessageContaining("its ring");
        assertThatThrownBy(builder.strides(1 << 30, 512)::open).hasMessageContaining("strides that the adapter allows");
        refuses(() -> builder.strides(48, 512), "powers of two");
        refuses(() -> builder.size(0, 1), "size");
    }

    @Test
    void eachVarIsAPageOfItsOwn() {
        Var first = mlx5.openVar();
        Var second = mlx5.openVar();
        assertThat(first.pageId()).isNotEqualTo(second.pageId());
        RawMemory.setInt(first.registerAddress(), 7);
        assertThat(RawMemory.getInt(second.registerAddress())).isZero();
    }

    @Test
    void equalRateLimitsShareAnEntryUnlessDedicated() {
        int index = mlx5.rateLimit(1000).open().index();
        assertThat(mlx5.rateLimit(1000).open().index()).isEqualTo(index);
        assertThat(List.of(
                        index,
                        mlx5.rateLimit(1000).dedicated().open().index(),
                        mlx5.rateLimit(1000).burst(9000).open().index(),
                        mlx5.rateLimit(4_000_000_000L).open().index()))
                .doesNotHaveDuplicates();
        refuses(() -> mlx5.rateLimit(0), "a rate must be");
    }

    @Test
    void theWrongDeviceOrTypeIsExplained() {
        End end = new End(domain);
        refuses(
                () -> end.open(QueuePair.Type.UD, pair -> mlx5.openWith(pair, PairFeature.INDIRECT_KEYS)),
                "type RC, not UD");
        refuses(
                () -> mlx5.openWith(
                        device.completionQueue(1),
                        CompletionFeature.COMPRESSED_WITH_HASHES,
                        CompletionFeature.COMPRESSED_WITH_CHECKSUMS),
                "not both");
        End direct = new End(domain(true));
        VerbsDevice other = direct.domain.device();
        refuses(() -> mlx5.openWith(other.completionQueue(1)), "another device's");
        refuses(() -> mlx5.openIndirectKey(direct.domain, 1), "another open device");
        refuses(() -> mlx5.workQueue(domain, direct.queue).open(), "another open device");
        Mlx5Device devx = Mlx5Device.of(other);
        List<Runnable> calls = List.of(
                () -> devx.openWith(other.completionQueue(1)),
                () -> devx.openWith(direct.domain.queuePair(QueuePair.Type.RC, direct.queue)),
                () -> devx.workQueue(direct.domain, direct.queue),
                () -> devx.openIndirectKey(direct.domain, 1));
        assertThat(calls).allSatisfy(call -> assertThatThrownBy(call::run).hasMessageContaining("Verbs.open"));
    }

    @Test
    void aRefusalAtAnyCallLeavesNothingBehind() {
        // libmlx5 keeps the doorbell page that its first queue pair takes.
        binder().queue.close();
        int before = ModelControl.objects();
        AtomicInteger failures = new AtomicInteger();
        int refusals = ModelControl.refuseEachCallInTurn(() -> {
            try (CompletionQueue queue = mlx5.openWith(device.completionQueue(8), CompletionFeature.WIDE_ENTRIES);
                    var _ = mlx5.openWith(domain.queuePair(QueuePair.Type.RC, queue), PairFeature.INDIRECT_KEYS);
                    var _ = mlx5.workQueue(domain, queue).open();
                    var _ = mlx5.openIndirectKey(domain, 4);
                    var _ = mlx5.openVar();
                    var _ = mlx5.rateLimit(1000).open()) {
                assertThat(ModelControl.objects()).isEqualTo(before + 6);
            } catch (VerbsException refused) {
                failures.incrementAndGet();
            }
            assertThat(ModelControl.objects()).isEqualTo(before);
        });
        assertThat(refusals).isEqualTo(6);
        assertThat(failures).as("failures in both rounds").hasValue(2 * refusals);
    }
}
