package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.ffi.RawMemory;
import dev.verbena.lab.ModelControl;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.mlx5.direct.DirectCompletionQueue;
import dev.verbena.mlx5.direct.DirectQueuePair;
import dev.verbena.mlx5.direct.Place;
import dev.verbena.verbs.AddressHandle;
import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.SendBatch;
import dev.verbena.verbs.WorkCompletion;
import dev.verbena.verbs.internal.Internals;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Posts the same random requests through libmlx5 and through our rings, and compares what each wrote. Half of
/// the lone ones are prepared first.
class WorkEntriesOnModel extends OnModel {
    private static final int BLOCK = 64;

    private final Random random = new Random(44);
    private End library;
    private End direct;
    private WorkRings libraryRings;
    private WorkRings directRings;
    private AddressHandle self;
    private int producer;
    private int wrapped;

    /// Both queue pairs are in one domain, so that their keys and addresses are the same.
    private void open(QueuePair.Type type) {
        ProtectionDomain domain = domain(false);
        Devx devx = Devx.of(domain.device());
        library = new End(domain).open(type).toItself();
        CompletionQueue queue = Internals.get()
                .open(
                        domain.device().completionQueue(255),
                        options -> new DirectCompletionQueue(devx, options, Place.Supplies.NONE));
        direct = new End(domain, queue)
                .open(
                        type,
                        builder -> Internals.get()
                                .open(builder, options -> new DirectQueuePair(devx, options, Place.Supplies.NONE)))
                .toItself();
        libraryRings = Mlx5Device.of(domain.device()).ringsOf(library.pair);
        directRings = Mlx5Device.of(domain.device()).ringsOf(direct.pair);
        self = domain.openAddressHandle(path(domain.device()));
        ModelControl.pause(true);
    }

    @ParameterizedTest
    @CsvSource({"RC, 70000", "UC, 1500", "UD, 1500"})
    void sendEntriesRecordsAndDoorbellsAreTheSameThroughEveryWrap(QueuePair.Type type, int blocks) {
        open(type);

        while (producer < blocks) {
            long seed = random.nextLong();
            int count = random.nextInt(4) == 0 ? 1 : 1 + random.nextInt(12);
            for (End end : List.of(library, direct)) {
                Random same = new Random(seed);
                for (int i = 0; i < count; i++) {
                    describe(end, same, i == count - 1);
                }
                SendBatch batch = end.pair.sends();
                boolean prepared = count == 1 && same.nextBoolean();
                assertThat(prepared ? batch.prepare().post(seed) : batch.post()).isTrue();
            }
            byte[] last = null;
            for (int i = 0; i < count; i++) {
                last = compareNextEntry();
            }
            assertThat(RawMemory.getLong(directRings.recordAddress()))
                    .isEqualTo(RawMemory.getLong(libraryRings.recordAddress()));
            compareDoorbell(last, count == 1);
            ModelControl.step();
            compareCompletions();
        }

        assertThat(wrapped).as("entries that ran past the ring's end").isPositive();
    }

    @Test
    void receiveEntriesAreTheSame() {
        open(QueuePair.Type.RC);
        assertThat(directRings.receiveStride()).isEqualTo(libraryRings.receiveStride());

        for (int i = 0; i < 100; i++) {
            int buffers = random.nextInt(4);
            for (End end : List.of(library, direct)) {
                end.pair.receives().receive(i);
                for (int j = 0; j < buffers; j++) {
                    end.pair.receives().buffer(library.memory, 100L * j + i, j + 1L);
                }
                end.pair.receives().post();
                end.pair.sends().send(i).post();
            }
            assertThat(receiveEntry(directRings, i, buffers)).isEqualTo(receiveEntry(libraryRings, i, buffers));
            ModelControl.step();
            compareCompletions();
        }
    }

    private static byte[] receiveEntry(WorkRings rings, int index, int buffers) {
        return RawMemory.getBytes(
                rings.receiveAddress() + (long) (index % rings.receiveEntries()) * rings.receiveStride(),
                16L * (buffers + 1));
    }

    private void describe(End end, Random same, boolean last) {
        SendBatch batch = end.pair.sends();
        QueuePair.Type type = end.pair.type();
        RemoteBuffer remote = library.memory.remote();
        long token = same.nextLong();
        long offset = 8L * same.nextInt(1000);
        int operation = same.nextInt(type == QueuePair.Type.RC ? 5 : type == QueuePair.Type.UC ? 2 : 1);
        switch (operation) {
            case 0 -> {
                var _ = type == QueuePair.Type.UD
                        ? batch.send(token, self, 0xABCDEF, same.nextInt())
                        : batch.send(token);
            }
            case 1 -> batch.write(token, remote, offset);
            case 2 -> batch.read(token, remote, offset);
            case 3 -> batch.fetchAndAdd(token, remote, offset, same.nextLong(), library.memory, 16_000);
            default ->
                batch.compareAndSwap(token, remote, offset, same.nextLong(), same.nextLong(), library.memory, 16_000);
        }
        if (operation < 2 && same.nextBoolean()) {
            byte[] data = new byte[same.nextInt(201)];
            same.nextBytes(data);
            batch.inline(MemorySegment.ofArray(data), 0, data.length);
        } else {
            for (int left = operation < 3 ? same.nextInt(4) : 0; left > 0; left--) {
                batch.buffer(library.memory, same.nextInt(10_000), 1 + same.nextInt(300));
            }
        }
        boolean immediate = operation < 2 && same.nextBoolean();
        if (immediate) {
            batch.immediate(same.nextInt());
        }
        if (type != QueuePair.Type.UD && (operation == 0 || immediate)) {
            end.pair
                    .receives()
                    .receive(token)
                    .buffer(library.memory, 20_000, 1000)
                    .post();
        }
        var _ = same.nextInt(5) == 0 ? batch.solicited() : batch;
        var _ = same.nextInt(5) == 0 ? batch.fenced() : batch;
        var _ = same.nextBoolean() && !last ? batch.unsignaled() : batch;
    }

    /// Returns our entry as it lies in the ring.
    private byte[] compareNextEntry() {
        byte[] ours = entryOf(directRings);
        byte[] theirs = entryOf(libraryRings);
        assertThat(HexFormat.of().formatHex(meaningful(ours, direct)))
                .isEqualTo(HexFormat.of().formatHex(meaningful(theirs, library)));
        int blocks = Math.ceilDiv(ours.length, BLOCK);
        wrapped += producer % directRings.sendBlocks() + blocks > directRings.sendBlocks() ? 1 : 0;
        producer += blocks;
        return ours;
    }

    private byte[] entryOf(WorkRings rings) {
        long size = (long) rings.sendBlocks() * BLOCK;
        long start = (long) producer * BLOCK;
        byte[] entry = new byte[16 * RawMemory.ALL.get(JAVA_BYTE, rings.sendAddress() + start % size + 7)];
        for (int i = 0; i < entry.length; i++) {
            entry[i] = RawMemory.ALL.get(JAVA_BYTE, rings.sendAddress() + (start + i) % size);
        }
        return entry;
    }

    /// Leaves out the queue pair's number, and the two places where libmlx5 leaves whatever the ring held:
    /// the padding after inline data, and the compare operand of an addition.
    private static byte[] meaningful(byte[] entry, End end) {
        ByteBuffer copy = ByteBuffer.wrap(entry.clone());
        assertThat(copy.getInt(4) >>> 8).isEqualTo(end.pair.number());
        copy.putInt(4, entry[7]);
        int opcode = entry[3];
        int data = end.pair.type() == QueuePair.Type.UD ? 64 : opcode == 0x0a || opcode == 0x0b ? 16 : 32;
        if (opcode == 0x12) {
            copy.putLong(40, 0);
        } else if (opcode < 0x10 && data < entry.length && copy.getInt(data) < 0) {
            Arrays.fill(copy.array(), data + 4 + copy.getChar(data + 2), entry.length, (byte) 0);
        }
        return copy.array();
    }

    /// One half of the register has the last entry's start, or all of it by BlueFlame. The model clears it.
    private void compareDoorbell(byte[] last, boolean alone) {
        boolean blueFlame = alone
                && last.length <= 256
                && !String.valueOf(System.getenv("MLX5SIM_WITHOUT")).contains("blueflame");
        int length = blueFlame ? last.length : 8;
        assertThat(Stream.of(0, 256).map(half -> RawMemory.getBytes(directRings.doorbellAddress() + half, length)))
                .contains(Arrays.copyOf(last, length));
    }

    private void compareCompletions() {
        assertThat(completionsOf(direct)).isNotEmpty().isEqualTo(completionsOf(library));
    }

    private static List<String> completionsOf(End end) {
        List<String> all = new ArrayList<>();
        CompletionHandler describe = done -> {
            done.requireSuccess();
            boolean arrival =
                    done.kind() == WorkCompletion.Kind.RECEIVE || done.kind() == WorkCompletion.Kind.RECEIVE_WRITE;
            all.add(done.token() + " " + done.kind()
                    + (arrival ? " " + done.length() + " " + (done.hasImmediate() ? done.immediate() : "") : ""));
        };
        while (end.queue.poll(describe) > 0) {}
        return all;
    }
}
