package dev.verbena.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.integers;
import static org.quicktheories.generators.SourceDSL.longs;
import static org.quicktheories.generators.SourceDSL.strings;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class CodecTest {
    @Test
    void fieldsComeBackAndAnyTruncationIsAProtocolError() {
        qt().withFixedSeed(1)
                .forAll(
                        longs().all(),
                        strings().betweenCodePoints(0x100, 0x24F).ofLengthBetween(0, 300),
                        integers().allPositive())
                .checkAssert((number, text, cut) -> {
                    byte[] bytes = new Encoder()
                            .int8(cut)
                            .int16(cut)
                            .int32(-cut)
                            .int64(number)
                            .text(text)
                            .toBytes();
                    Function<Decoder, List<Object>> read =
                            in -> List.of(in.int8(), in.int16(), in.int32(), in.int64(), in.text());
                    assertThat(read.apply(new Decoder(bytes)))
                            .containsExactly(cut & 0xFF, cut & 0xFFFF, -cut, number, text);
                    assertThatThrownBy(() -> read.apply(new Decoder(Arrays.copyOf(bytes, cut % bytes.length))))
                            .hasMessageContaining("truncated");
                });
    }
}
