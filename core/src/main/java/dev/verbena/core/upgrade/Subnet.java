package dev.verbena.core.upgrade;

import java.math.BigInteger;
import java.net.InetAddress;

/// The addresses that start with the same bits.
public record Subnet(InetAddress address, int bits) {
    /// Reads such as `10.1.0.0/16`, or a lone address. It looks up no name.
    static Subnet parse(String text) {
        String[] parts = text.split("/", 2);
        InetAddress address = InetAddress.ofLiteral(parts[0]);
        int most = Byte.SIZE * address.getAddress().length;
        int bits = parts.length == 1 ? most : Integer.parseInt(parts[1]);
        // The JDK also takes "10.1" for an address, which is not the one that an operator means.
        if (bits < 0 || bits > most || (!text.contains(":") && !parts[0].equals(address.getHostAddress()))) {
            throw new IllegalArgumentException(text);
        }
        return new Subnet(address, bits);
    }

    boolean contains(InetAddress other) {
        byte[] ours = address.getAddress();
        byte[] theirs = other.getAddress();
        return ours.length == theirs.length
                && new BigInteger(1, ours).xor(new BigInteger(1, theirs)).bitLength() <= Byte.SIZE * ours.length - bits;
    }
}
