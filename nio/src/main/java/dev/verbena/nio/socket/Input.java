package dev.verbena.nio.socket;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.socket.ByteBuffers;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.nio.jdk.Jdk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;

/// A connection's reading half. It takes from TCP the number of bytes that the peer names, and the rest from the
/// bridge. The JDK lets one thread at a time read.
///
/// A reader may be blocked in the kernel when the bridge comes up. The peer therefore names one byte more than it
/// has written, and that byte brings the reader out.
public final class Input {
    private static final long NEVER = Long.MAX_VALUE;

    /// The bridge is up, and the peer has yet to name its count. The reader may have reached it already.
    private static final long UNKNOWN = NEVER - 1;

    private static final long LONGEST_WAIT_WHILE_UNKNOWN = 5_000_000;
    private static final long PAUSE_AT_END_WHILE_UNKNOWN = 100_000;

    private final Connection connection;
    private final ByteBuffer[] one = new ByteBuffer[1];

    // Each is set before the other is read, so either the reader or the bridge sees them meet.
    private volatile long count;
    private volatile long end = NEVER;

    Input(Connection connection) {
        this.connection = connection;
    }

    @SuppressWarnings("NullAway") // The array must not keep the caller's buffer.
    public int read(ByteBuffer target) throws IOException {
        one[0] = target;
        try {
            return (int) read(one, 0, 1);
        } finally {
            one[0] = null;
        }
    }

    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        // Read once: an end that came between two looks would leave the reader in the kernel for ever.
        long known = end;
        if (count >= known) {
            return bridge().read(targets, offset, length);
        }
        if (known == UNKNOWN
                && connection.channel.isBlocking()
                && ByteBuffers.remaining(targets, offset, length) > 0
                && Jdk.poll(connection.fd, Epoll.POLLIN, 0) == 0) {
            return Jdk.UNAVAILABLE;
        }
        long result = length == 1
                ? Jdk.read(connection.fd, targets[offset])
                : Jdk.read(connection.fd, targets, offset, length);
        if (result > 0) {
            long before = count;
            count = before + result;
            connection.carried(result);
            lookForCount();
            return hasMoved() ? result + bridge().readAcrossSeam(targets, offset, length) : result;
        }
        return result == Jdk.EOF && connection.bridge != null ? atEndOfTcp(targets, offset, length) : result;
    }

    public int available() throws IOException {
        lookForCount();
        long onTcp = hasMoved() ? 0 : Jdk.available(connection.fd);
        return (int) Math.min(Integer.MAX_VALUE, count + onTcp >= end ? onTcp + bridge().available() : onTcp);
    }

    boolean hasMoved() {
        return count >= end;
    }

    void expectEnd() {
        end = UNKNOWN;
    }

    /// Takes the peer's count, and returns false if more than that has come.
    boolean endAt(long total) {
        if (total < count || total <= 0 || total == UNKNOWN) {
            return false;
        }
        end = total;
        return true;
    }

    void stayOnTcp() {
        end = NEVER;
    }

    /// Shortens a wait on TCP while nothing more may come there.
    long limitWait(long nanos) {
        long limit = end == UNKNOWN || hasMoved() ? LONGEST_WAIT_WHILE_UNKNOWN : Long.MAX_VALUE;
        return nanos > limit || (nanos == 0 && limit != Long.MAX_VALUE) ? limit : nanos;
    }

    /// The end of TCP is the end of the input only if the peer wrote nothing to the bridge.
    private long atEndOfTcp(ByteBuffer[] targets, int offset, int length) throws IOException {
        if (end == UNKNOWN) {
            LockSupport.parkNanos(PAUSE_AT_END_WHILE_UNKNOWN);
            bridge().engine.pollNow();
        }
        long known = end;
        if (count >= known) {
            return bridge().read(targets, offset, length);
        }
        if (connection.inputShut || connection.closed) {
            return Jdk.EOF;
        }
        bridge().requireWholeInput();
        return known == UNKNOWN && bridge().peerMayHaveMoved() ? Jdk.UNAVAILABLE : Jdk.EOF;
    }

    private void lookForCount() {
        if (end == UNKNOWN) {
            bridge().engine.pollNow();
        }
    }

    private Bridge bridge() {
        return requireNonNull(connection.bridge);
    }
}
