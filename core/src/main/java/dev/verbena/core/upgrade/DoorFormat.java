package dev.verbena.core.upgrade;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/// The two messages of a door. A reply is no longer than a request, so a forged request amplifies nothing.
final class DoorFormat {
    static final int SIZE = 48;
    static final int TOKEN_SIZE = 16;

    /// "VNIO".
    private static final int MAGIC = 0x564E494F;

    /// A later version may add bytes, and must be able to read these.
    private static final byte VERSION = 1;

    private static final byte REQUEST = 0;
    private static final int ADDRESS_SIZE = 16;

    /// The kinds of reply. They follow [#REQUEST] on the wire, in this order.
    enum Answer {
        OFFER("it made an offer"),
        UNKNOWN("the server's agent does not have this connection, so a proxy or NAT lies between"),
        REFUSED("the server's agent refused; its own log says why");

        final String text;

        Answer(String text) {
            this.text = text;
        }
    }

    /// Names a connection as its client sees it.
    record Request(InetSocketAddress client, InetSocketAddress server) {}

    /// @param address for an offer, where the server listens for the bridge
    @SuppressWarnings("ArrayRecordComponent")
    record Reply(Answer answer, InetSocketAddress address, byte[] token) {
        static Reply of(Answer refusal) {
            return new Reply(refusal, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), new byte[TOKEN_SIZE]);
        }
    }

    private DoorFormat() {}

    static byte[] encode(Request request) {
        return put(put(start(REQUEST), request.client), request.server).array();
    }

    @SuppressWarnings("EnumOrdinal")
    static byte[] encode(Reply reply) {
        return put(start((byte) (1 + reply.answer.ordinal())), reply.address)
                .put(reply.token)
                .array();
    }

    /// Returns null for anything but a request.
    static @Nullable Request request(byte[] message) {
        ByteBuffer in = ByteBuffer.wrap(message);
        return kind(in) == REQUEST ? new Request(address(in), address(in)) : null;
    }

    /// Returns null for anything but a reply.
    static @Nullable Reply reply(byte[] message) {
        ByteBuffer in = ByteBuffer.wrap(message);
        int kind = kind(in);
        if (kind <= REQUEST) {
            return null;
        }
        Answer[] answers = Answer.values();
        Reply reply = new Reply(
                kind > answers.length ? Answer.REFUSED : answers[kind - 1], address(in), new byte[TOKEN_SIZE]);
        in.get(reply.token);
        return reply;
    }

    /// Returns the abstract name of a listener's door on its own host.
    static String name(InetAddress host, int port) {
        return "\0verbena-nio/"
                + (host.isAnyLocalAddress() ? "any" : HexFormat.of().formatHex(host.getAddress())) + "/" + port;
    }

    private static ByteBuffer start(byte kind) {
        return ByteBuffer.allocate(SIZE).putInt(MAGIC).put(VERSION).put(kind);
    }

    private static int kind(ByteBuffer in) {
        return in.remaining() >= SIZE && in.getInt() == MAGIC && in.get() >= VERSION ? in.get() : -1;
    }

    /// An IPv4 address goes mapped into IPv6, and the JDK turns it back.
    private static ByteBuffer put(ByteBuffer out, InetSocketAddress address) {
        byte[] host = address.getAddress().getAddress();
        if (host.length < ADDRESS_SIZE) {
            out.putLong(0).putInt(0xFFFF);
        }
        return out.put(host).putChar((char) address.getPort());
    }

    private static InetSocketAddress address(ByteBuffer in) {
        byte[] host = new byte[ADDRESS_SIZE];
        in.get(host);
        try {
            return new InetSocketAddress(InetAddress.getByAddress(host), in.getChar());
        } catch (UnknownHostException wrongLength) {
            throw new AssertionError(wrongLength);
        }
    }
}
