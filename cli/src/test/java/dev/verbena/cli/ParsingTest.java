package dev.verbena.cli;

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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class ParsingTest {
    @ParameterizedTest
    @CsvSource({
        "8, 8",
        "8B, 8",
        "64k, 65536",
        "64K, 65536",
        "64KiB, 65536",
        "64kb, 65536",
        "1M, 1048576",
        "2g, 2147483648"
    })
    void sizesTakeEverySpelling(String text, long size) {
        assertThat(new Sizes().convert(text)).isEqualTo(size);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0", "-1", "1.5M", "k", "1T", "1iB", "99999999999999999G"})
    void otherSizesAreRefused(String text) {
        assertThatThrownBy(() -> new Sizes().convert(text)).isInstanceOf(TypeConversionException.class);
    }

    @Test
    void aShownSizeParsesBack() {
        qt().withFixedSeed(1)
                .forAll(longs().between(1, 1 << 20), integers().between(0, 36))
                .check((number, shift) -> new Sizes().convert(Sizes.show(number << shift)) == number << shift);
    }

    @Test
    void aShownAddressParsesBack() {
        qt().withFixedSeed(2)
                .forAll(
                        strings().betweenCodePoints('0', ':').ofLengthBetween(1, 20),
                        integers().between(1, 65_535))
                .as(HostPort::new)
                .check(address ->
                        new HostPort.Converter().convert(address.toString()).equals(address));
    }

    @ParameterizedTest
    @ValueSource(strings = {"host", "host:", ":1", "host:0", "host:65536", "::1:7471", "[::1]", "[]:1"})
    void otherAddressesAreRefused(String text) {
        assertThatThrownBy(() -> new HostPort.Converter().convert(text)).hasMessageContaining("[::1]:7471");
    }

    @Test
    void aPacketComesBackAndAnyTruncationIsRefused() {
        qt().withFixedSeed(3)
                .forAll(
                        longs().all(),
                        strings().basicLatinAlphabet().ofLengthBetween(0, 99),
                        integers().allPositive())
                .checkAssert((number, text, cut) -> {
                    byte[] bytes =
                            new Packet(Packet.OK).number(number).text(text).toBytes();
                    Function<Packet.Reader, List<Object>> read = in -> List.of(in.type(), in.number(), in.text());
                    assertThat(read.apply(new Packet.Reader(bytes))).containsExactly(Packet.OK, number, text);
                    assertThatThrownBy(() -> read.apply(new Packet.Reader(Arrays.copyOf(bytes, cut % bytes.length))))
                            .isInstanceOf(Failure.class);
                });
    }
}
