package dev.verbena.lab;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/// Seeded damage, for fuzzing parsers with input that is nearly right.
public final class Mutations {
    private static final long[] EDGES = {
        0, 1, -1, 0x7F, 0x80, 0xFF, 0x7FFF, 0xFFFF, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE
    };

    private Mutations() {}

    /// Returns a copy with one fault: a flipped bit, a number at its edge, or bytes lost or repeated.
    public static byte[] of(byte[] original, Random random) {
        byte[] bytes = original.clone();
        int at = random.nextInt(bytes.length);
        int span = Math.min(1 << random.nextInt(4), bytes.length - at);
        switch (random.nextInt(8)) {
            case 0, 1, 2 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
            case 3, 4 -> {
                long edge = EDGES[random.nextInt(EDGES.length)];
                for (int i = 0; i < span; i++) {
                    bytes[at + i] = (byte) (edge >>> (8 * i));
                }
            }
            case 5 -> bytes = Arrays.copyOf(bytes, at);
            case 6 -> bytes = splice(bytes, at, at + span);
            default -> bytes = splice(bytes, at + span, random.nextBoolean() ? at : 0);
        }
        return bytes;
    }

    /// Returns the bytes before one place, and then those from another on.
    private static byte[] splice(byte[] bytes, int end, int start) {
        return ByteBuffer.allocate(end + bytes.length - start)
                .put(bytes, 0, end)
                .put(bytes, start, bytes.length - start)
                .array();
    }
}
