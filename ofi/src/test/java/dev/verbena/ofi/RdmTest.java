package dev.verbena.ofi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.lab.Allocations;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"tcp", "tcp;ofi_rxm"})
class RdmTest {
    @Parameter
    String provider;

    Side a;
    Side b;
    AddressVector peersOfA;
    RdmEndpoint endA;
    RdmEndpoint endB;
    Peer toA;
    Peer toB;

    @BeforeEach
    void meet() {
        Hints hints = Side.loopback(
                provider,
                EndpointType.RDM,
                Capability.MESSAGES,
                Capability.TAGGED,
                Capability.RMA,
                Capability.DIRECTED_RECEIVE);
        a = new Side(hints, Waiting.POLL);
        b = new Side(hints, Waiting.POLL);
        peersOfA = a.domain.openAddressVector(a.queue);
        AddressVector peersOfB = b.domain.openAddressVector(b.queue);
        endA = a.domain.openRdmEndpoint(a.info, peersOfA);
        endB = b.domain.openRdmEndpoint(b.info, peersOfB);
        toB = peersOfA.insert(endB.localAddress());
        toA = peersOfB.insert(endA.localAddress());
    }

    @AfterEach
    void close() {
        a.close();
        b.close();
    }

    private void post(BooleanSupplier operation) {
        Side.until(operation, a, b);
    }

    @Test
    void tagsAndIgnoreMasksChooseTheBuffer() {
        a.memory.segment().setString(0, "exact masked");
        post(() -> endB.receiveTagged(b.memory, 0, 100, 0x500, 0xFF, 1));
        post(() -> endB.receiveTagged(toA, b.memory, 100, 100, 0x600, 0, 2));
        post(() -> endA.sendTagged(toB, a.memory, 0, 5, 0x600, 3));
        assertThat(b.await(2, a)).isEqualTo(new Side.Done(Completion.Kind.RECEIVE, 2, 5, 0x600, null));
        assertThat(b.done).isEmpty();
        post(() -> endA.injectTagged(toB, a.memory.segment(), 6, 6, 0x5AB));
        assertThat(b.await(1, a)).isEqualTo(new Side.Done(Completion.Kind.RECEIVE, 1, 6, 0x5AB, null));
        assertThat(List.of(b.memory.segment().getString(0), b.memory.segment().getString(100)))
                .containsExactly("masked", "exact");
        assertThat(a.await(3, b).kind()).isEqualTo(Completion.Kind.SEND);
    }

    @Test
    void untaggedMessagesArrive() {
        a.memory.segment().fill((byte) 7);
        post(() -> endB.receive(b.memory, 0, 1 << 20, 1));
        post(() -> endA.send(toB, a.memory, 0, 1 << 20, 1));
        assertThat(b.await(1, a).length()).isEqualTo(1 << 20);
        assertThat(b.memory.segment().mismatch(a.memory.segment())).isEqualTo(-1);
        post(() -> endB.receive(b.memory, 0, 10, 2));
        post(() -> endA.inject(toB, MemorySegment.ofArray(new byte[] {1, 2, 3}), 1, 2));
        assertThat(b.await(2, a).length()).isEqualTo(2);
        assertThat(b.memory.segment().asSlice(0, 3).toArray(JAVA_BYTE)).containsExactly(2, 3, 7);
    }

    @Test
    void remoteMemoryIsWrittenAndRead() {
        RemoteBuffer remote = b.memory.remote();
        a.memory.segment().setString(0, "onetwo");
        post(() -> endA.write(toB, a.memory, 0, 3, remote, 1000, 1));
        post(() -> endA.writeDelivered(toB, a.memory, 3, 3, remote, 1003, 2));
        assertThat(a.await(2, b).kind()).isEqualTo(Completion.Kind.WRITE);
        assertThat(b.memory.segment().getString(1000)).isEqualTo("onetwo");
        post(() -> endA.read(toB, a.memory, 500, 4, remote, 1001, 3));
        assertThat(a.await(3, b).failure()).isNull();
        assertThat(a.memory.segment().getString(500)).isEqualTo("netw");
    }

    @Test
    void aTruncatedAndACancelledReceiveAreErrorEntries() {
        post(() -> endB.receiveTagged(b.memory, 0, 100, 9, 0, 1));
        endB.cancel(1);
        assertThat(b.await(1, a).failure().isCancelled()).isTrue();
        post(() -> endB.receiveTagged(b.memory, 0, 4, 9, 0, 2));
        post(() -> endA.sendTagged(toB, a.memory, 0, 40, 9, 0));
        OfiException failure = b.await(2, a).failure();
        assertThat(failure.isTruncated()).isTrue();
        assertThat(failure).hasMessageStartingWith("a receive failed: Truncation error");
    }

    @Test
    void aPeerIsRemovedOnlyWhenNothingUsesIt() {
        assertThat(peersOfA.insert(endB.localAddress())).isSameAs(toB);
        post(() -> endA.receiveTagged(toB, a.memory, 0, 8, 1, 0, 1));
        assertThatThrownBy(() -> peersOfA.remove(toB)).hasMessageContaining("are pending");
        endA.cancel(1);
        a.await(1, b);
        peersOfA.remove(toB);
        peersOfA.remove(toB);
        assertThatThrownBy(() -> endA.send(toB, a.memory, 0, 1, 0))
                .hasMessageContaining("not in this endpoint's address vector");
        Peer again = peersOfA.insert(endB.localAddress());
        post(() -> endB.receive(b.memory, 0, 8, 2));
        post(() -> endA.send(again, a.memory, 0, 8, 2));
        assertThat(b.await(2, a).length()).isEqualTo(8);
    }

    @Test
    void closingAnEndpointCancelsItsOperationsAndEndsTheirLoans() {
        AtomicBoolean released = new AtomicBoolean();
        MemoryRegion region = b.domain.registerKeptAliveByCaller(Arena.ofAuto().allocate(8), () -> released.set(true));
        int posted = 0;
        while (endB.receive(region, 0, 8, posted)) {
            posted++;
        }
        assertThat(posted).as("the queue's size").isEqualTo(64);
        region.close();
        assertThat(released).isFalse();
        endB.close();
        assertThat(released).isTrue();
        assertThat(b.queue.poll(b)).isEqualTo(64);
        assertThat(b.done.values()).hasSize(64).allMatch(done -> done.failure().isCancelled());
    }

    @Test
    void objectsCloseInAnyOrderAndThenThrow() {
        Random random = new Random(1);
        for (int round = 0; round < 6; round++) {
            post(() -> endA.receive(a.memory, 0, 8, 0));
            List<Runnable> closers = new ArrayList<>(List.of(
                    a.queue::close,
                    a.domain::close,
                    a::close,
                    a.memory::close,
                    peersOfA::close,
                    endA::close,
                    endA::close));
            Collections.shuffle(closers, random);
            closers.forEach(Runnable::run);
            Stream.<Runnable>of(
                            () -> endA.receive(a.memory, 0, 8, 0),
                            () -> a.queue.poll(a),
                            () -> a.domain.allocate(1),
                            () -> peersOfA.insert(endB.localAddress()),
                            () -> a.memory.segment().get(JAVA_BYTE, 0),
                            a.memory::remote,
                            endA::localAddress)
                    .forEach(use -> assertThatThrownBy(use::run).isInstanceOf(IllegalStateException.class));
            close();
            meet();
        }
    }

    @Test
    void misuseThrowsBeforeItReachesTheProvider() {
        assertThatThrownBy(() -> endA.send(toB, a.memory, 1, 1 << 20, 0)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> endA.read(toB, a.memory, 0, 2, b.memory.remote(), (1 << 20) - 1, 0))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> endA.send(toB, b.memory, 0, 1, 0)).hasMessageContaining("another domain");
        assertThatThrownBy(() -> endA.send(toA, a.memory, 0, 1, 0)).hasMessageContaining("address vector");
        assertThatThrownBy(() -> endA.inject(toB, a.memory.segment(), 0, 100_000))
                .hasMessageContaining("send instead");
        assertThatThrownBy(() -> peersOfA.insert(Address.of(9, new byte[3]))).hasMessageContaining("same provider");
        assertThatThrownBy(() -> b.domain.openAddressVector(a.queue)).hasMessageContaining("another domain's");
        assertThatThrownBy(a.queue::descriptor).hasMessageContaining("Waiting.DESCRIPTOR");
        try (Arena arena = Arena.ofShared()) {
            assertThatThrownBy(() -> a.domain.register(arena.allocate(8)))
                    .hasMessageContaining("registerKeptAliveByCaller");
        }
        DeviceMemory gpu = DeviceMemory.at(DeviceMemory.Interface.CUDA, 0, 4096, 8);
        assertThatThrownBy(() -> a.domain.registerKeptAliveByCaller(gpu, () -> {}))
                .hasMessageContaining("Capability.DEVICE_MEMORY");
    }

    /// The tcp provider serves a dmabuf from its base address and offset, which proves our struct's layout.
    @Test
    void aDmabufIsRegisteredWhereTheLibraryIsNewEnough() {
        MemorySegment host = Arena.global().allocate(8192, 4096);
        DeviceMemory dmabuf = DeviceMemory.at(DeviceMemory.Interface.SYSTEM, 0, host.address() + 4096, 100)
                .throughDmabuf(0, 4096);
        Supplier<MemoryRegion> register =
                () -> b.domain.registerKeptAliveByCaller(dmabuf, () -> {}, MemoryAccess.REMOTE_READ);
        if (Libfabric.version().equals("1.17")) {
            assertThatThrownBy(register::get).hasMessageContaining("needs libfabric 1.20 or later");
            return;
        }
        assertThatThrownBy(register::get).hasMessageContaining("Capability.DEVICE_MEMORY");
        assumeTrue(provider.equals("tcp"), "rxm passes no dmabuf down to tcp");
        host.setString(4096 + 90, "the end");
        // No provider here has that capability, so this goes in below the check.
        MemoryRegion region = MemoryRegion.register(b.domain, dmabuf, () -> {}, MemoryAccess.REMOTE_READ);
        // tcp 2.6 takes the descriptor for the start of the region, so with 0 an address is a virtual one.
        RemoteBuffer remote =
                new RemoteBuffer(host.address() + 4096, region.remote().key(), 200);
        post(() -> endA.read(toB, a.memory, 0, 10, remote, 90, 1));
        assertThat(a.await(1, b).failure()).isNull();
        assertThat(a.memory.segment().getString(0)).isEqualTo("the end");
        post(() -> endA.read(toB, a.memory, 0, 11, remote, 90, 2));
        assertThat(a.await(2, b).failure()).as("one byte past the length").isNotNull();
    }

    @Test
    void postingAndPollingAllocateNothing() {
        long[] completed = {0};
        CompletionHandler counter = _ -> completed[0]++;
        post(() -> endA.injectTagged(toB, a.memory.segment(), 0, 1, 2));
        assertThat(Allocations.onceWarm(() -> {
                    for (int i = 0; i < 2000; i++) {
                        long target = completed[0]
                                + (endB.receiveTagged(b.memory, 0, 1000, 1, 0, 0) ? 1 : 0)
                                + (endA.sendTagged(toB, a.memory, 0, 1000, 1, 0) ? 1 : 0);
                        while (completed[0] < target) {
                            a.queue.poll(counter);
                            b.queue.poll(counter);
                        }
                    }
                }))
                .isZero();
    }

    @Test
    void aVectorRefusesAnAddressOfTheOtherFamilyOrACutOne() {
        Address whole = endB.localAddress();
        assertThatThrownBy(() -> peersOfA.insert(Address.of(whole.format(), Arrays.copyOf(whole.bytes(), 7))))
                .hasMessageContaining("damaged");
        try (Side six = new Side(Side.loopback(provider, EndpointType.RDM).source("::1", "0"), Waiting.POLL)) {
            assertThatThrownBy(() -> six.domain.openAddressVector(six.queue).insert(whole))
                    .hasMessageContaining("IP family");
        }
    }

    @Test
    void onlyRxmLetsAWriteOnlyRegionBeRead() {
        RemoteBuffer inbox = b.domain.allocate(8, MemoryAccess.REMOTE_WRITE).remote();
        post(() -> endA.read(toB, a.memory, 0, 8, inbox, 0, 1));
        assertThat(a.await(1, b).failure() == null).isEqualTo(a.info.isLayered());
    }

    @Test
    void aPrivateRegionHasNoKeyToGive() {
        assertThatThrownBy(a.domain.allocate(8)::remote).hasMessageContaining("peers have no access");
    }

    @Test
    void theDescriptorTurnsReadableForWhatAClosedEndpointCancelled() {
        CompletionQueue queue = a.domain.openCompletionQueue(8, Waiting.DESCRIPTOR);
        RdmEndpoint endpoint = a.domain.openRdmEndpoint(a.info, a.domain.openAddressVector(queue));
        assertThat(endpoint.receive(a.memory, 0, 8, 1)).isTrue();
        Side.until(() -> queue.poll(a) == 0 && queue.arm() && !MsgTest.isReadable(queue.descriptor(), 0));
        CompletableFuture.runAsync(endpoint::close).join();
        assertThat(MsgTest.isReadable(queue.descriptor(), 2000)).isTrue();
        assertThat(queue.poll(a)).isEqualTo(1);
    }

    @Test
    void aQueueCanStillBeWaitedForAfterItsEndpointHasClosed() {
        CompletionQueue queue = a.domain.openCompletionQueue(8, Waiting.DESCRIPTOR);
        a.domain.openRdmEndpoint(a.info, a.domain.openAddressVector(queue)).close();
        assertThat(queue.await(Duration.ofMillis(5), a)).isZero();
        assertThat(queue.arm()).isEqualTo(!a.info.isLayered());
    }

    @Test
    void aRegistrationKeepsCollectableMemoryAlive() {
        MemorySegment memory = Arena.ofAuto().allocate(8);
        var scope = new WeakReference<>(memory.scope());
        RemoteBuffer remote = b.domain
                .register(memory, MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE)
                .remote();
        memory = null;
        System.gc();
        assertThat(scope.get()).isNotNull();
        post(() -> endA.writeDelivered(toB, a.memory, 0, 8, remote, 0, 1));
        assertThat(a.await(1, b).failure()).isNull();
    }
}
