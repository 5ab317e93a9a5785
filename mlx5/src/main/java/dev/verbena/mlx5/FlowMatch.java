package dev.verbena.mlx5;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.binding.FlowIfc.fte_match_param;
import dev.verbena.mlx5.binding.FlowIfc.fte_match_set_lyr_2_4;
import dev.verbena.mlx5.binding.Steering.mlx5dv_flow_match_parameters;
import dev.verbena.verbs.internal.Calls;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Which frames a rule takes: those whose fields all have the given values. Immutable.
///
/// A field brings its protocol with it, so a UDP port also requires `IP_PROTOCOL` 17, and an address its
/// `IP_VERSION`. Conditions that contradict each other are refused.
@SuppressWarnings("exports")
public final class FlowMatch {
    /// The sections up to the last that a field lies in. Each has a bit in the criteria.
    private static final int SIZE =
            (fte_match_param.misc_parameters_3.offset() + fte_match_param.misc_parameters_3.width()) / Byte.SIZE;

    private static final int SECTION = fte_match_set_lyr_2_4.SIZE;
    private static final FlowMatch ANY = new FlowMatch(List.of());

    private record Condition(String name, MailboxField place, long value, long bits) {
        @Override
        public String toString() {
            boolean whole = bits == -1L >>> -place.width();
            return name + "=0x" + Long.toHexString(value) + (whole ? "" : "/0x" + Long.toHexString(bits));
        }
    }

    private final List<Condition> conditions;
    private final byte[] mask;
    private final byte[] values;

    private FlowMatch(List<Condition> conditions) {
        this.conditions = conditions;
        Mailbox compared = Mailbox.of(SIZE);
        Mailbox wanted = Mailbox.of(SIZE);
        for (Condition next : conditions) {
            long bits = compared.get(next.place());
            long value = wanted.get(next.place());
            if (((value ^ next.value()) & bits & next.bits()) != 0) {
                throw new IllegalArgumentException("no frame can have all of " + conditions + "; use a rule for each");
            }
            compared.set(next.place(), bits | next.bits());
            wanted.set(next.place(), value | next.value());
        }
        mask = compared.toBytes();
        values = wanted.toBytes();
    }

    /// Takes every frame.
    public static FlowMatch any() {
        return ANY;
    }

    public FlowMatch with(FlowField field, long value) {
        return with(field, value, field.allBits());
    }

    /// Compares only some bits of a field, such as one of the TCP flags.
    public FlowMatch with(FlowField field, long value, long bits) {
        if ((field.fit(value) & ~field.fit(bits)) != 0) {
            throw new IllegalArgumentException(
                    "the value for " + field + " has bits that are not compared; clear them");
        }
        return withProtocolOf(field).and(new Condition(field.name(), field.place, field.fit(value), field.fit(bits)));
    }

    /// Compares the first bits of the source address. The rest of it is ignored.
    public FlowMatch withSource(InetAddress network, int prefixLength) {
        return withAddress(FlowField.IPV4_SOURCE, fte_match_set_lyr_2_4.src_ipv4_src_ipv6, network, prefixLength);
    }

    /// Compares the first bits of the destination address. The rest of it is ignored.
    public FlowMatch withDestination(InetAddress network, int prefixLength) {
        return withAddress(FlowField.IPV4_DESTINATION, fte_match_set_lyr_2_4.dst_ipv4_dst_ipv6, network, prefixLength);
    }

    /// Applies a match of Ethernet, IP, TCP and UDP fields to the frame inside a tunnel.
    public FlowMatch withInner(FlowMatch headers) {
        FlowMatch all = this;
        for (Condition outer : headers.conditions) {
            if (outer.place().offset() >= fte_match_param.outer_headers.width()) {
                throw new IllegalArgumentException(
                        outer.name() + " cannot be matched inside a tunnel; only Ethernet, IP, TCP and UDP fields can");
            }
            MailboxField place = outer.place().in(fte_match_param.inner_headers);
            all = all.and(new Condition("inner " + outer.name(), place, outer.value(), outer.bits()));
        }
        return all;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FlowMatch match && comparesSameBitsAs(match) && Arrays.equals(values, match.values);
    }

    @Override
    public int hashCode() {
        return 31 * Arrays.hashCode(mask) + Arrays.hashCode(values);
    }

    @Override
    public String toString() {
        return conditions.toString();
    }

    boolean comparesSameBitsAs(FlowMatch other) {
        return Arrays.equals(mask, other.mask);
    }

    /// Returns a bit for each section that has a condition.
    int criteria() {
        int criteria = 0;
        for (int i = 0; i < SIZE; i++) {
            criteria |= mask[i] == 0 ? 0 : 1 << (i / SECTION);
        }
        return criteria;
    }

    long maskIn(Scratch scratch) {
        return parameters(scratch, mask);
    }

    long valuesIn(Scratch scratch) {
        return parameters(scratch, values);
    }

    /// The adapter keeps one pair of ports and of addresses, so without this a UDP port could match TCP too.
    private FlowMatch withProtocolOf(FlowField field) {
        return switch (field) {
            case IPV4_TTL, IPV4_SOURCE, IPV4_DESTINATION -> with(FlowField.IP_VERSION, 4);
            case IPV6_HOP_LIMIT -> with(FlowField.IP_VERSION, 6);
            case ICMP_TYPE, ICMP_CODE -> with(FlowField.IP_PROTOCOL, 1);
            case TCP_SOURCE_PORT, TCP_DESTINATION_PORT, TCP_FLAGS -> with(FlowField.IP_PROTOCOL, 6);
            case UDP_SOURCE_PORT, UDP_DESTINATION_PORT, VXLAN_ID, GENEVE_ID -> with(FlowField.IP_PROTOCOL, 17);
            case GRE_PROTOCOL, GRE_KEY -> with(FlowField.IP_PROTOCOL, 47);
            case ICMPV6_TYPE, ICMPV6_CODE -> with(FlowField.IP_PROTOCOL, 58);
            default -> this;
        };
    }

    private FlowMatch withAddress(FlowField version4, MailboxField version6, InetAddress network, int prefixLength) {
        ByteBuffer address = ByteBuffer.wrap(network.getAddress());
        Calls.inRange("a prefix's length", prefixLength, 0, (long) Byte.SIZE * address.capacity());
        if (address.capacity() == Integer.BYTES) {
            long bits = firstBits(prefixLength) >>> Integer.SIZE;
            return with(version4, address.getInt() & bits, bits);
        }
        FlowMatch all = with(FlowField.IP_VERSION, 6);
        for (int from = 0; from < prefixLength; from += Long.SIZE) {
            String name = version4.name().replace('4', '6') + "[from bit " + from + "]";
            long bits = firstBits(prefixLength - from);
            all = all.and(new Condition(
                    name, new MailboxField(from, Long.SIZE).in(version6), address.getLong() & bits, bits));
        }
        return all;
    }

    private FlowMatch and(Condition next) {
        return conditions.contains(next)
                ? this
                : new FlowMatch(
                        Stream.concat(conditions.stream(), Stream.of(next)).toList());
    }

    private static long firstBits(int count) {
        return count >= Long.SIZE ? -1L : ~(-1L >>> count);
    }

    private static long parameters(Scratch scratch, byte[] bytes) {
        long struct = scratch.allocate(mlx5dv_flow_match_parameters.match_buf.in(SIZE));
        mlx5dv_flow_match_parameters.match_sz.set(struct, SIZE);
        RawMemory.setBytes(mlx5dv_flow_match_parameters.match_buf.in(struct), bytes);
        return struct;
    }
}
