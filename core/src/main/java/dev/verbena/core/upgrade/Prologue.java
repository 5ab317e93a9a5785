package dev.verbena.core.upgrade;

import dev.verbena.ByteStream;
import dev.verbena.Endpoint;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;

/// What goes on a bridge before the connection's bytes.
///
/// 1. The client sends the token of the server's offer. That ties the stream to the connection.
/// 2. The server, and then the client, sends how many bytes it puts on TCP in all, in 8 bytes.
/// 3. Each sends one byte with the rest of the write that had its last TCP byte. The reader waits a moment for it,
///    so that a small message which straddles the seam is still read whole.
public final class Prologue {
    private static final int TOKEN_SIZE = DoorFormat.TOKEN_SIZE;
    private static final int COUNT_END = TOKEN_SIZE + Long.BYTES;

    private final ByteBuffer received = ByteBuffer.allocate(COUNT_END + 1);

    /// A client has no token to wait for.
    public Prologue(byte[] token, boolean client) {
        received.put(token, 0, client ? TOKEN_SIZE : 0);
    }

    /// Sends a token or a count. A stream that has carried next to nothing has room for it.
    public static void send(ByteStream stream, ByteBuffer bytes) {
        Endpoint endpoint = stream.endpoint();
        if (endpoint != null && endpoint.isConnected() && stream.write(bytes) < bytes.limit()) {
            endpoint.abort();
        }
    }

    public static ByteBuffer count(long total) {
        return ByteBuffer.allocate(Long.BYTES).putLong(0, total);
    }

    public static ByteBuffer[] withSeam(ByteBuffer[] sources, int offset, int length) {
        ByteBuffer[] all = new ByteBuffer[length + 1];
        all[0] = ByteBuffer.allocate(1);
        System.arraycopy(sources, offset, all, 1, length);
        return all;
    }

    public void readFrom(ByteStream stream) {
        if (stream.available() > 0) {
            stream.read(received);
        }
    }

    public boolean hasToken() {
        return received.position() >= TOKEN_SIZE;
    }

    public boolean tokenIs(byte[] token) {
        return MessageDigest.isEqual(token, Arrays.copyOf(received.array(), TOKEN_SIZE));
    }

    public boolean hasCount() {
        return received.position() >= COUNT_END;
    }

    public long count() {
        return received.getLong(TOKEN_SIZE);
    }

    public boolean isWhole() {
        return !received.hasRemaining();
    }
}
