package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.integers;
import static org.quicktheories.generators.SourceDSL.longs;

import java.math.BigInteger;
import java.util.Random;
import org.junit.jupiter.api.Test;

class MailboxTest {
    @Test
    void aFieldLandsWhereBigEndianArithmeticPutsItAndTouchesNothingElse() {
        qt().withFixedSeed(4)
                .forAll(integers().between(0, 192), integers().between(1, 64), longs().all(), longs().all())
                .checkAssert((offset, width, noise, seed) -> {
                    byte[] before = new byte[32];
                    new Random(seed).nextBytes(before);
                    long value = noise >>> (64 - width);
                    var field = new MailboxField(offset, width);
                    int shift = 256 - offset - width;
                    BigInteger expected = new BigInteger(1, before)
                            .andNot(BigInteger.TWO
                                    .pow(width)
                                    .subtract(BigInteger.ONE)
                                    .shiftLeft(shift))
                            .or(new BigInteger(Long.toUnsignedString(value)).shiftLeft(shift));

                    Mailbox mailbox = Mailbox.of(before).set(field, value);

                    assertThat(new BigInteger(1, mailbox.toBytes())).isEqualTo(expected);
                    assertThat(mailbox.get(field)).isEqualTo(value);
                });
    }

    @Test
    void aPartCountsFromItsOwnStartAndEndsAtItsOwnEnd() {
        Mailbox whole = Mailbox.command(0x500, 8);
        Mailbox part = whole.part(new MailboxField(32, 16)).set(new MailboxField(4, 8), 0xab);

        assertThat(whole).hasToString("050000000ab00000");
        assertThatThrownBy(() -> part.get(new MailboxField(9, 8))).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> part.set(new MailboxField(0, 3), 8))
                .withMessage("8 does not fit a field of 3 bits");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> part.setBytes(new MailboxField(0, 16), new byte[3]))
                .withMessageContaining("2 bytes");
    }
}
