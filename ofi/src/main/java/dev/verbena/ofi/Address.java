package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Sockets.AF_INET;
import static dev.verbena.ffi.libc.Sockets.AF_INET6;
import static dev.verbena.ofi.binding.Constants.FI_ADDR_STR;
import static dev.verbena.ofi.binding.Constants.FI_SOCKADDR;
import static dev.verbena.ofi.binding.Constants.FI_SOCKADDR_IN;
import static dev.verbena.ofi.binding.Constants.FI_SOCKADDR_IN6;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.SocketAddresses;
import dev.verbena.ffi.libc.Sockets.sockaddr_in;
import dev.verbena.ffi.libc.Sockets.sockaddr_in6;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// An endpoint's address, in a provider's format. Immutable.
@SuppressWarnings("exports")
public final class Address {
    /// No provider's addresses are longer.
    static final int LONGEST = 512;

    private final int format;
    private final byte[] bytes;

    private Address(int format, byte[] bytes) {
        this.format = format;
        this.bytes = bytes;
    }

    /// Rebuilds an address from the [#format] and [#bytes] that a peer sent.
    public static Address of(int format, byte[] bytes) {
        if (bytes.length == 0 || bytes.length > LONGEST) {
            throw new IllegalArgumentException("an address has 1 to " + LONGEST + " bytes, not " + bytes.length);
        }
        return new Address(format, bytes.clone());
    }

    /// Converts a resolved IP address, for providers that use them.
    public static Address of(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("the host " + address.getHostString() + " is unknown");
        }
        int format = address.getAddress() instanceof Inet6Address ? FI_SOCKADDR_IN6 : FI_SOCKADDR_IN;
        return new Address(format, SocketAddresses.encode(address));
    }

    /// Returns libfabric's number for the format, such as that of `FI_SOCKADDR_IN`.
    public int format() {
        return format;
    }

    public byte[] bytes() {
        return bytes.clone();
    }

    /// Returns the IP address and port, if the format has them.
    public Optional<InetSocketAddress> toSocketAddress() {
        if (!isIp(format)) {
            return Optional.empty();
        }
        try (Scratch scratch = new Scratch()) {
            return Optional.ofNullable(SocketAddresses.decode(scratch.bytes(padded())));
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that && format == that.format && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        return 31 * format + Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        if (format == FI_ADDR_STR) {
            return new String(bytes, UTF_8).split("\0", -1)[0];
        }
        return toSocketAddress()
                .map(String::valueOf)
                .orElseGet(() -> format + ":" + HexFormat.of().formatHex(bytes));
    }

    /// Providers take no length, and read as many bytes as they expect.
    byte[] padded() {
        return Arrays.copyOf(bytes, LONGEST);
    }

    /// Refuses an address that a provider using another format would misread.
    void requireFormat(int expected) {
        boolean fits = isIp(expected) ? isWholeIp() : format == expected;
        if (!fits) {
            throw new IllegalArgumentException("the address is damaged, or is of format " + format + " where "
                    + expected + " is needed; check that both sides use the same provider");
        }
    }

    /// Returns the length to give a provider, which looks for the end of a text whatever the length says.
    int length() {
        return format == FI_ADDR_STR && bytes[bytes.length - 1] != 0 ? bytes.length + 1 : bytes.length;
    }

    /// Returns the format that the bytes are really in, since `FI_SOCKADDR` stands for either family.
    int exactFormat() {
        if (!isIp(format) || bytes.length < Short.BYTES) {
            return format;
        }
        return switch (ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).getShort()) {
            case AF_INET -> FI_SOCKADDR_IN;
            case AF_INET6 -> FI_SOCKADDR_IN6;
            default -> FI_SOCKADDR;
        };
    }

    private boolean isWholeIp() {
        return (exactFormat() == FI_SOCKADDR_IN && bytes.length >= sockaddr_in.SIZE)
                || (exactFormat() == FI_SOCKADDR_IN6 && bytes.length >= sockaddr_in6.SIZE);
    }

    private static boolean isIp(int format) {
        return format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6;
    }
}
