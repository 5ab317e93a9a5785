package dev.verbena.examples.release;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Message;
import dev.verbena.Region;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.zip.CRC32C;

/// Answers a [Caller]. It pauses while an answer finds no room, so a caller that pauses fills both directions.
final class Server extends Outcome {
    static final int REGION_SIZE = 6 << 20;

    /// A message that is empty or starts with this comes straight back.
    static final byte ECHO = 0;

    /// These two are followed by the number of a region.
    static final byte KEY = 1;

    static final byte CHECKSUM = 2;

    /// `shm` maps the first, and has its owner serve the second.
    private final List<Region> regions;

    private final Queue<byte[]> unsent = new ArrayDeque<>();

    Server(Fabric fabric) {
        regions = List.of(
                fabric.allocate(REGION_SIZE), fabric.register(Arena.ofAuto().allocate(REGION_SIZE, Long.BYTES)));
    }

    static byte[] checksum(MemorySegment memory) {
        CRC32C crc = new CRC32C();
        crc.update(memory.toArray(ValueLayout.JAVA_BYTE));
        return ByteBuffer.allocate(Long.BYTES).putLong(crc.getValue()).array();
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {
        unsent.add(
                switch (message.length() == 0 ? ECHO : message.getByte(0)) {
                    case ECHO -> message.toByteArray();
                    case KEY ->
                        regions.get(message.getByte(1)).share(Access.READ_WRITE).key();
                    case CHECKSUM -> checksum(regions.get(message.getByte(1)).segment());
                    default -> throw new AssertionError("unknown request");
                });
        if (!sendAnswers(endpoint)) {
            endpoint.pause();
        }
    }

    @Override
    public void onWritable(Endpoint endpoint) {
        if (sendAnswers(endpoint)) {
            endpoint.resume();
        }
    }

    private boolean sendAnswers(Endpoint endpoint) {
        while (!unsent.isEmpty() && endpoint.send(unsent.peek())) {
            unsent.remove();
        }
        return unsent.isEmpty();
    }
}
