package dev.verbena.core.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.longs;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.spi.Encoder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class KeyTest {
    private static Key any(Random random) {
        Map<Integer, byte[]> descriptors = new HashMap<>();
        for (int left = random.nextInt(5); left > 0; left--) {
            byte[] descriptor = new byte[random.nextInt(256)];
            random.nextBytes(descriptor);
            descriptors.put(random.nextInt(0xFFFF), descriptor);
        }
        Access access = random.nextBoolean() ? Access.READ : Access.READ_WRITE;
        return new Key(
                random.nextLong(),
                random.nextLong(),
                random.nextLong(1, Long.MAX_VALUE),
                access,
                random.nextBoolean(),
                descriptors);
    }

    @Test
    void aKeyDecodesToWhatWasEncoded() {
        qt().withFixedSeed(1).withExamples(200).forAll(longs().all()).checkAssert(seed -> {
            Key key = any(new Random(seed));
            assertThat(Key.decode(key.encode())).usingRecursiveComparison().isEqualTo(key);
        });
    }

    @Test
    void aFlippedBitOrAWrongLengthIsRefused() {
        qt().withFixedSeed(2).forAll(longs().all()).checkAssert(seed -> {
            Random random = new Random(seed);
            byte[] whole = any(random).encode();
            byte[] flipped = whole.clone();
            flipped[random.nextInt(whole.length)] ^= (byte) (1 << random.nextInt(8));
            for (byte[] damaged : List.of(
                    flipped,
                    Arrays.copyOf(whole, random.nextInt(whole.length)),
                    Arrays.copyOf(whole, whole.length + 1))) {
                assertThatThrownBy(() -> Key.decode(damaged))
                        .isInstanceOf(TransportException.class)
                        .hasMessageContaining("not a whole key");
            }
        });
    }

    @Test
    void aLaterFormatIsNamed() {
        CRC32C crc = new CRC32C();
        crc.update(2);
        byte[] future = new Encoder().int8(2).int32((int) crc.getValue()).toBytes();
        assertThatThrownBy(() -> Key.decode(future))
                .hasMessageContaining("format 2")
                .hasMessageContaining("upgrade");
    }
}
