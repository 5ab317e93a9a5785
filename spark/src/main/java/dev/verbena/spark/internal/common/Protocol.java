package dev.verbena.spark.internal.common;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/// The messages between executors. Each starts with its type and the number of its request, big-endian.
///
/// A reducer sends [Locate], and the owner answers with the blocks' places, in one message or more. It keeps those
/// shared until [Done] or the end of the connection. So a key is never stale, which on an adapter could mean another
/// file's bytes.
///
/// Decoding throws a `RuntimeException` for a damaged message, which fails that connection.
public final class Protocol {
    public static final int MOST_BLOCKS = 64;
    public static final int LONGEST_ID = 255;

    private static final int MESSAGE_SIZE = 64 << 10;
    private static final int HEADER = 1 + Integer.BYTES;
    private static final int PIECE_HEADER = 2 + Short.BYTES + 2 * Integer.BYTES;

    private static final byte LOCATE = 1;
    private static final byte DONE = 2;
    private static final byte SOME_PLACES = 3;
    private static final byte LAST_PLACES = 4;

    /// In an entry, where a refusal has its [Fallback].
    private static final byte PIECE = -1;

    private static final List<Fallback> REASONS = List.of(Fallback.values());

    public sealed interface Request {}

    public record Locate(int request, long token, List<String> blocks) implements Request {
        public byte[] encode() {
            int size = HEADER + Long.BYTES + blocks.size();
            for (String block : blocks) {
                size += block.length();
            }
            ByteBuffer out =
                    ByteBuffer.allocate(size).put(LOCATE).putInt(request).putLong(token);
            blocks.forEach(block -> out.put((byte) block.length()).put(block.getBytes(US_ASCII)));
            return out.array();
        }
    }

    public record Done(int request) implements Request {
        public byte[] encode() {
            return ByteBuffer.allocate(HEADER).put(DONE).putInt(request).array();
        }
    }

    private Protocol() {}

    public static Request decodeRequest(byte[] message) {
        ByteBuffer in = ByteBuffer.wrap(message);
        byte type = in.get();
        int request = in.getInt();
        if (type == DONE) {
            return new Done(request);
        }
        require(type == LOCATE, "an unknown request");
        long token = in.getLong();
        List<String> blocks = new ArrayList<>();
        while (in.hasRemaining()) {
            require(blocks.size() < MOST_BLOCKS, "too many blocks");
            blocks.add(new String(bytes(in, Byte.toUnsignedInt(in.get())), US_ASCII));
        }
        return new Locate(request, token, blocks);
    }

    @SuppressWarnings("EnumOrdinal")
    public static List<byte[]> encodePlaces(int request, List<Place> places) {
        int size = HEADER + 2 * places.size();
        for (Place place : places) {
            for (Place.Piece piece : place.pieces()) {
                size += PIECE_HEADER + piece.key().length;
            }
        }
        List<byte[]> messages = new ArrayList<>();
        ByteBuffer out = ByteBuffer.allocate(Math.min(size, MESSAGE_SIZE))
                .put(SOME_PLACES)
                .putInt(request);
        for (int block = 0; block < places.size(); block++) {
            Place place = places.get(block);
            if (place.refusal() != null) {
                makeRoom(out, 2, messages).put((byte) block).put((byte)
                        place.refusal().ordinal());
            }
            for (Place.Piece piece : place.pieces()) {
                makeRoom(out, PIECE_HEADER + piece.key().length, messages)
                        .put((byte) block)
                        .put(PIECE);
                out.putInt(piece.offset()).putInt(piece.length());
                out.putShort((short) piece.key().length).put(piece.key());
            }
        }
        messages.add(Arrays.copyOf(out.put(0, LAST_PLACES).array(), out.position()));
        return messages;
    }

    public static int requestOf(byte[] places) {
        return ByteBuffer.wrap(places).getInt(1);
    }

    /// Returns what [#decodePlaces] fills.
    public static List<Place> noPlaces(int blocks) {
        List<Place> places = new ArrayList<>(blocks);
        while (places.size() < blocks) {
            places.add(new Place(new ArrayList<>(1), null));
        }
        return places;
    }

    /// Adds a message to the places of its request, and returns whether they are now complete.
    public static boolean decodePlaces(byte[] message, List<Place> places) {
        ByteBuffer in = ByteBuffer.wrap(message).position(HEADER);
        require(message[0] == SOME_PLACES || message[0] == LAST_PLACES, "an unknown answer");
        while (in.hasRemaining()) {
            int block = in.get();
            int kind = in.get();
            if (kind == PIECE) {
                int offset = in.getInt();
                int length = in.getInt();
                require(offset >= 0 && length > 0, "an impossible range");
                byte[] key = bytes(in, Short.toUnsignedInt(in.getShort()));
                places.get(block).pieces().add(new Place.Piece(key, offset, length));
            } else {
                places.set(block, Place.refused(REASONS.get(kind)));
            }
        }
        if (message[0] == SOME_PLACES) {
            return false;
        }
        places.forEach(
                place -> require(place.refusal() != null || !place.pieces().isEmpty(), "no place for a block"));
        return true;
    }

    private static ByteBuffer makeRoom(ByteBuffer out, int length, List<byte[]> messages) {
        if (out.remaining() < length) {
            messages.add(bytes(out.slice(0, out.position()), out.position()));
            out.position(HEADER);
        }
        return out;
    }

    private static byte[] bytes(ByteBuffer in, int length) {
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException("the other executor sent " + otherwise);
        }
    }
}
