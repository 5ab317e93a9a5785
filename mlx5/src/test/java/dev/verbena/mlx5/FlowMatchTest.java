package dev.verbena.mlx5;

import static dev.verbena.mlx5.FlowAction.add;
import static dev.verbena.mlx5.FlowAction.copy;
import static dev.verbena.mlx5.FlowAction.decapsulate;
import static dev.verbena.mlx5.FlowAction.decapsulatePacket;
import static dev.verbena.mlx5.FlowAction.drop;
import static dev.verbena.mlx5.FlowAction.encapsulate;
import static dev.verbena.mlx5.FlowAction.miss;
import static dev.verbena.mlx5.FlowAction.pushVlan;
import static dev.verbena.mlx5.FlowAction.set;
import static dev.verbena.mlx5.FlowAction.tag;
import static dev.verbena.mlx5.FlowAction.toAll;
import static dev.verbena.mlx5.FlowAction.toVport;
import static dev.verbena.mlx5.FlowMatch.any;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.longs;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FlowMatchTest {
    private static final int BITS = 2560;

    /// The fields that bring no other with them, and that none is brought with.
    private static final List<FlowField> FREE = Stream.of(FlowField.values())
            .filter(field -> !field.name().matches("IP_VERSION|IP_PROTOCOL|(IPV|TCP|UDP|ICMP|GRE|VXLAN|GENEVE).*"))
            .toList();

    /// Reads what libmlx5 would be given as one number, whose highest bit is the first.
    private static BigInteger encoded(FlowMatch match, boolean mask) {
        try (Scratch scratch = new Scratch()) {
            long struct = mask ? match.maskIn(scratch) : match.valuesIn(scratch);
            assertThat(RawMemory.getLong(struct)).isEqualTo(BITS / 8);
            return new BigInteger(1, RawMemory.getBytes(struct + 8, BITS / 8));
        }
    }

    private static BigInteger placed(BigInteger value, int offset, int width) {
        return value.shiftLeft(BITS - offset - width);
    }

    private static BigInteger placed(long value, FlowField field) {
        return placed(BigInteger.valueOf(value), field.place.offset(), field.place.width());
    }

    @Test
    void anyConditionsSetTheirOwnBitsAndNoOthersInAnyOrder() {
        qt().withFixedSeed(5).withExamples(300).forAll(longs().all()).checkAssert(seed -> {
            Random random = new Random(seed);
            List<FlowField> fields = new ArrayList<>(FREE);
            Collections.shuffle(fields, random);
            List<UnaryOperator<FlowMatch>> steps = new ArrayList<>();
            BigInteger mask = BigInteger.ZERO;
            BigInteger values = BigInteger.ZERO;
            int criteria = 0;
            for (FlowField field : fields.subList(0, random.nextInt(7))) {
                long bits = random.nextLong(1, 1L << field.place.width());
                long value = random.nextLong() & bits;
                steps.add(match -> match.with(field, value, bits));
                mask = mask.or(placed(bits, field));
                values = values.or(placed(value, field));
                criteria |= 1 << (field.place.offset() / 512);
            }
            FlowMatch match = applied(steps);
            assertThat(encoded(match, true)).isEqualTo(mask);
            assertThat(encoded(match, false)).isEqualTo(values);
            assertThat(match.criteria()).isEqualTo(criteria);
            assertThat(applied(steps.reversed())).isEqualTo(match).hasSameHashCodeAs(match);
        });
    }

    @Test
    void anyPrefixComparesItsFirstBitsAndItsVersionOutsideOrInsideATunnel() {
        qt().withFixedSeed(5).withExamples(300).forAll(longs().all()).checkAssert(seed -> {
            Random random = new Random(seed);
            byte[] bytes = new byte[random.nextBoolean() ? 4 : 16];
            random.nextBytes(bytes);
            int width = 8 * bytes.length;
            int prefix = random.nextInt(width + 1);
            boolean source = random.nextBoolean();
            FlowMatch match =
                    source ? any().withSource(address(bytes), prefix) : any().withDestination(address(bytes), prefix);
            BigInteger bits = BigInteger.TWO.pow(width).subtract(BigInteger.TWO.pow(width - prefix));
            int offset = (source ? 384 : 512) - width;
            BigInteger mask = placed(bits, offset, width).or(placed(15, FlowField.IP_VERSION));
            BigInteger values = placed(new BigInteger(1, bytes).and(bits), offset, width)
                    .or(placed(width == 32 ? 4 : 6, FlowField.IP_VERSION));
            assertThat(encoded(match, true)).isEqualTo(mask);
            assertThat(encoded(match, false)).isEqualTo(values);
            assertThat(encoded(any().withInner(match), true)).isEqualTo(mask.shiftRight(1024));
            assertThat(encoded(any().withInner(match), false)).isEqualTo(values.shiftRight(1024));
        });
    }

    @Test
    void aFieldBringsItsProtocol() {
        assertThat(any().with(FlowField.UDP_DESTINATION_PORT, 53))
                .hasToString("[IP_PROTOCOL=0x11, UDP_DESTINATION_PORT=0x35]");
        assertThat(any().with(FlowField.TCP_FLAGS, 2, 0x12)).hasToString("[IP_PROTOCOL=0x6, TCP_FLAGS=0x2/0x12]");
        assertThat(any().with(FlowField.IPV4_SOURCE, -1)).hasToString("[IP_VERSION=0x4, IPV4_SOURCE=0xffffffff]");
    }

    @Test
    void refusesWhatNoFrameCouldMatch() {
        refuses(() -> any().with(FlowField.VLAN_ID, 4096), "VLAN_ID must be from 0 to 4095");
        refuses(() -> any().with(FlowField.VLAN_ID, -1), "not -1");
        refuses(() -> any().with(FlowField.TCP_FLAGS, 3, 1), "bits that are not compared");
        refuses(() -> any().with(FlowField.TCP_FLAGS, 2).with(FlowField.UDP_SOURCE_PORT, 1), "no frame can have");
        refuses(() -> any().withSource(InetAddress.ofLiteral("10.0.0.0"), 33), "from 0 to 32");
        refuses(() -> any().with(FlowField.IPV4_TTL, 1).withSource(InetAddress.ofLiteral("::1"), 8), "no frame");
        refuses(() -> any().withInner(any().with(FlowField.VXLAN_ID, 1)), "VXLAN_ID cannot be matched inside");
    }

    @Test
    void refusesActionsThatLibmlx5WouldMisread() {
        refuses(() -> tag(1 << 24), "a tag must be");
        refuses(() -> decapsulatePacket(new byte[64]), "14 bytes, or 18");
        refuses(() -> encapsulate(new byte[1024]), "from 14 to 1023");
        refuses(() -> pushVlan(1, 8), "priority");
        refuses(() -> set(FlowField.IP_PROTOCOL, 6), "not edited");
        refuses(() -> set(FlowField.IPV4_TTL, 256), "from 0 to 255");
        refuses(() -> add(FlowField.SOURCE_MAC, 1), "cannot add");
        refuses(() -> copy(FlowField.SOURCE_MAC, FlowField.REGISTER_2), "only to another");
        refuses(() -> toAll(miss()), "number of destinations");
        refuses(() -> toAll(miss(), drop()), "a copy goes to");
        refuses(() -> toAll(miss(), decapsulate().then(toVport(1))), "a copy goes to");
        refuses(() -> new FlowMeter.Rates(0, 1, 0), "rate");
    }

    static void refuses(Runnable action, String message) {
        assertThatIllegalArgumentException().isThrownBy(action::run).withMessageContaining(message);
    }

    private static FlowMatch applied(List<UnaryOperator<FlowMatch>> steps) {
        FlowMatch match = any();
        for (UnaryOperator<FlowMatch> step : steps) {
            match = step.apply(match);
        }
        return match;
    }

    private static InetAddress address(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new AssertionError(e);
        }
    }
}
