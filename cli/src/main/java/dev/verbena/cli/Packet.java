package dev.verbena.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.verbena.Message;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// A message of the command line's own protocol: a type byte, then little-endian longs and counted bytes.
public final class Packet {
    public static final int VERSION = 1;

    /// `version, service`: a client's first message.
    public static final int OPEN = 1;

    public static final int OK = 2;

    /// `text`: the server's last message.
    public static final int ERROR = 3;

    public static final int PERF_SERVICE = 1;
    public static final int COPY_SERVICE = 2;

    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    /// Reads a packet's fields in order.
    public static final class Reader {
        private final ByteBuffer in;

        public Reader(Message message) {
            this(message.toByteArray());
        }

        public Reader(byte[] packet) {
            in = ByteBuffer.wrap(packet).order(ByteOrder.LITTLE_ENDIAN);
        }

        public int type() {
            return need(1).get();
        }

        public long number() {
            return need(Long.BYTES).getLong();
        }

        public byte[] bytes() {
            long length = number();
            need(length);
            byte[] field = new byte[(int) length];
            in.get(field);
            return field;
        }

        /// Later releases add fields at a packet's end, which earlier ones neither send nor read.
        public boolean hasMore() {
            return in.hasRemaining();
        }

        public String text() {
            return new String(bytes(), UTF_8);
        }

        private ByteBuffer need(long length) {
            if (length < 0 || length > in.remaining()) {
                throw malformed();
            }
            return in;
        }
    }

    public Packet(int type) {
        bytes.write(type);
    }

    /// Returns a client's first message.
    public static Packet opening(int service) {
        return new Packet(OPEN).number(VERSION).number(service);
    }

    /// Returns the fields of a server's `OK`, and throws for anything else.
    ///
    /// @param reply null if the server has closed the connection
    public static Reader okFrom(HostPort server, byte @Nullable [] reply) {
        if (reply == null) {
            throw new Failure(server + " closed the connection; check that it is still serving");
        }
        Reader fields = new Reader(reply);
        return switch (fields.type()) {
            case OK -> fields;
            case ERROR -> throw new Failure(server + " refused: " + fields.text());
            default -> throw malformed();
        };
    }

    public static Failure stalled(HostPort server, Duration patience) {
        return new Failure(server + " made no progress for " + patience.toMillis() / 1000.0
                + " s; check the server and the network");
    }

    public static Failure malformed() {
        return new Failure("the peer's message is not part of the verbena command's protocol; check what runs there");
    }

    public Packet number(long value) {
        bytes.writeBytes(ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(value)
                .array());
        return this;
    }

    public Packet bytes(byte[] value) {
        number(value.length);
        bytes.writeBytes(value);
        return this;
    }

    public Packet text(String value) {
        return bytes(value.getBytes(UTF_8));
    }

    public byte[] toBytes() {
        return bytes.toByteArray();
    }
}
