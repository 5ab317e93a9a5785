package dev.verbena.spi.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.longs;

import dev.verbena.TransportException;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.ShareTable;
import dev.verbena.ffi.RawMemory;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryAccount;
import dev.verbena.spi.MessageLink;
import dev.verbena.spi.ReceiveWindow;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordWriter;
import dev.verbena.spi.support.Slots.Slot;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/// Two channels, and a device between them that delays packets and refuses calls at random.
class PacketChannelTest {
    private final List<LongPredicate> chores = new ArrayList<>();
    private final List<Memory> slabs = new ArrayList<>();
    private Random random = new Random(1);

    private final DriverHost host = new DriverHost() {
        @Override
        public void watch(int descriptor) {}

        @Override
        public Memory allocate(long size) {
            slabs.add(LocalRegion.allocatePrivate(new ShareTable(new MemoryAccount(Long.MAX_VALUE)), size));
            return slabs.getLast();
        }

        @Override
        public void repeat(LongPredicate chore) {
            chores.add(chore);
        }

        @Override
        public void post(Runnable task) {
            task.run();
        }
    };

    private final class End implements PacketChannel.Carrier, LinkOwner {
        final PacketPool pool = new PacketPool(host, Long.MAX_VALUE);
        final PacketChannel channel = new PacketChannel(null, this, this, pool);
        final Queue<byte[]> onTheirWay = new ArrayDeque<>();
        final boolean initiator;
        End peer;
        int posted;
        int packets;
        int sent;
        int received;
        int refuseOneIn = Integer.MAX_VALUE;
        boolean proved;
        boolean paused;
        int held;
        ReceiveWindow window;

        End(boolean initiator) {
            this.initiator = initiator;
            channel.postReceives();
            channel.greet();
        }

        boolean write(int length) {
            RecordWriter out = channel.writer;
            if (!out.fits(length) && !channel.reserve(out.sizeOf(length))) {
                return false;
            }
            RawMemory.setInt(out.position() + RecordFormat.HEADER_SIZE, sent++);
            out.commit(length);
            return true;
        }

        void takeOne() {
            byte[] packet = onTheirWay.poll();
            if (packet != null) {
                posted--;
                Slot slot = pool.slots.take();
                RawMemory.setBytes(slot.address(), packet);
                channel.receive(slot, packet.length);
                pool.slots.give(slot);
                channel.postReceives();
            }
        }

        void setPaused(boolean wanted) {
            paused = wanted;
            if (!paused && held > 0) {
                window.consumed(held);
                held = 0;
            }
        }

        @Override
        public boolean postReceive() {
            boolean taken = random.nextInt(refuseOneIn) != 0;
            posted += taken ? 1 : 0;
            assertThat(posted).isLessThanOrEqualTo(PacketChannel.MOST_BUFFERS);
            return taken;
        }

        @Override
        public boolean send(Slot slot, int size) {
            if (random.nextInt(refuseOneIn) == 0) {
                return false;
            }
            peer.onTheirWay.add(RawMemory.getBytes(slot.address(), size));
            assertThat(peer.onTheirWay.size()).as("packets that need a buffer").isLessThanOrEqualTo(peer.posted);
            pool.slots.give(slot);
            packets++;
            return true;
        }

        @Override
        public long received(ReceiveWindow credit, MemorySegment buffer, long from, long to, long header) {
            for (long at = from; at < to; at += RecordFormat.HEADER_SIZE + (RawMemory.getLong(at) >>> 8)) {
                assertThat(RawMemory.getInt(at + RecordFormat.HEADER_SIZE)).isEqualTo(received++);
            }
            assertThat(to - from).isLessThanOrEqualTo(credit.unspent());
            window = credit;
            window.arrived((int) (to - from));
            held += (int) (to - from);
            setPaused(paused);
            return to;
        }

        @Override
        public void proved() {
            proved = true;
        }

        @Override
        public void proved(Link link) {}

        @Override
        public boolean isInitiator() {
            return initiator;
        }

        @Override
        public InetSocketAddress localAddress() {
            throw new AssertionError();
        }

        @Override
        public int peerVersion() {
            return 2;
        }

        @Override
        public boolean expectsMessages() {
            return true;
        }

        @Override
        public void pieceDone(int transferId, long value, TransportException failure) {}

        @Override
        public void roomMayExist() {}

        @Override
        public void needsFlush() {}

        @Override
        public void failed(Link link, Throwable cause) {
            throw new AssertionError(cause);
        }

        @Override
        public void disconnected(Link link, Supplier<TransportException> symptom) {
            throw symptom.get();
        }
    }

    private End client;
    private End server;

    @BeforeEach
    void connect() {
        client = new End(true);
        server = new End(false);
        client.peer = server;
        server.peer = client;
        settle();
        assertThat(client.proved && server.proved).isTrue();
    }

    @AfterEach
    void free() {
        client.pool.close();
        server.pool.close();
        chores.clear();
    }

    /// Runs until nothing is on its way, which also shows that returns of credit do not answer each other for ever.
    private void settle() {
        for (int round = 0; round < 100; round++) {
            for (End end : List.of(client, server)) {
                end.takeOne();
                end.channel.flush();
            }
        }
        assertThat(client.onTheirWay.size() + server.onTheirWay.size()).isZero();
    }

    private void sweep() {
        List<LongPredicate> due = List.copyOf(chores);
        chores.clear();
        due.stream().filter(chore -> chore.test(1_000_000_000)).toList().forEach(chores::add);
    }

    @Test
    void nothingIsLostNoPacketLacksABufferAndNeitherSideSticks() {
        qt().withFixedSeed(1)
                .withExamples(60)
                .withShrinkCycles(0)
                .forAll(longs().all())
                .checkAssert(seed -> {
                    free();
                    connect();
                    random = new Random(seed);
                    client.refuseOneIn = 2 + random.nextInt(20);
                    server.refuseOneIn = 2 + random.nextInt(20);
                    for (int step = 0; step < 3000; step++) {
                        End end = random.nextBoolean() ? client : server;
                        switch (random.nextInt(10)) {
                            case 0, 1, 2, 3 -> end.write(4 + random.nextInt(1 << random.nextInt(17)));
                            case 4, 5 -> end.takeOne();
                            case 6, 7 -> end.channel.flush();
                            case 8 -> end.setPaused(random.nextInt(3) > 0);
                            default -> sweep();
                        }
                    }
                    client.setPaused(false);
                    server.setPaused(false);
                    settle();

                    assertThat(server.received).isEqualTo(client.sent).isPositive();
                    assertThat(client.received).isEqualTo(server.sent);
                    assertThat(client.write(MessageLink.MAX_MESSAGE_SIZE)).isTrue();
                });
    }

    @Test
    void aBurstSharesItsPacketsAndAPingPongNeedsNoOthers() {
        int before = client.packets;
        IntStream.range(0, 8000).forEach(_ -> assertThat(client.write(8)).isTrue());
        settle();
        assertThat(client.packets - before).isLessThanOrEqualTo(3);

        before = client.packets + server.packets;
        for (int i = 0; i < 1000; i++) {
            End end = i % 2 == 0 ? client : server;
            end.write(8);
            end.channel.flush();
            end.peer.takeOne();
        }
        assertThat(client.packets + server.packets - before).isEqualTo(1000);
    }

    @Test
    void buffersGoToABusyLinkAndComeBackWhenItIsIdle() {
        for (int round = 0; round < 5; round++) {
            while (client.write(40_000)) {}
            settle();
        }
        assertThat(server.pool.extra()).isPositive();

        for (int round = 0; round < 8; round++) {
            sweep();
            settle();
        }
        assertThat(server.pool.extra()).isLessThanOrEqualTo(1);
        assertThat(chores).as("what wakes an idle worker").isEmpty();
    }

    @Test
    void aDamagedHeaderIsRefusedOrHarmless() {
        int refused = 0;
        for (int bit = 0; bit < 128; bit++) {
            free();
            connect();
            client.write(8);
            client.channel.flush();
            server.onTheirWay.element()[bit / 8] ^= (byte) (1 << bit % 8);
            Throwable thrown = catchThrowable(server::takeOne);
            assertThat(thrown instanceof TransportException || server.received == 1)
                    .isTrue();
            refused += thrown == null ? 0 : 1;
        }
        assertThat(refused).isGreaterThanOrEqualTo(88);
    }
}
