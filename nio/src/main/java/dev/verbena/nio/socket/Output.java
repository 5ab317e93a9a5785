package dev.verbena.nio.socket;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.socket.ByteBuffers;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.nio.jdk.Jdk;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/// A connection's writing half. The JDK lets one thread at a time write.
///
/// When the bridge is up and no write is in the kernel, it names its count so far, plus one. The next write puts
/// that last byte on TCP, and everything after it on the bridge.
public final class Output {
    private enum State {
        ON_TCP,
        LAST_BYTE,
        MOVED
    }

    private final Connection connection;
    private final ByteBuffer[] one = new ByteBuffer[1];
    private volatile State state = State.ON_TCP;
    private @Nullable FileTransfer files;

    // The monitor guards these.
    private long count;
    private boolean writing;
    private boolean wanted;
    private boolean pinned;

    /// How many bytes go on TCP in all, or 0 until that is decided.
    private volatile long total;

    Output(Connection connection) {
        this.connection = connection;
    }

    @SuppressWarnings("NullAway") // The array must not keep the caller's buffer.
    public int write(ByteBuffer source) throws IOException {
        one[0] = source;
        try {
            return (int) write(one, 0, 1);
        } finally {
            one[0] = null;
        }
    }

    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        if (!beginOnTcp()) {
            return writeMoved(sources, offset, length, connection.channel.isBlocking());
        }
        long result = 0;
        try {
            result = length == 1
                    ? Jdk.write(connection.fd, sources[offset])
                    : Jdk.write(connection.fd, sources, offset, length);
            return result;
        } finally {
            endOnTcp(result);
        }
    }

    /// Stands in for `sendfile`.
    public long transfer(FileDescriptor file, long position, long most) throws IOException {
        if (!beginOnTcp()) {
            files = files != null ? files : new FileTransfer(connection);
            return files.copy(file, position, most);
        }
        long result = 0;
        try {
            result = Jdk.transferTo(file, position, most, connection.fd, false);
            return result;
        } finally {
            endOnTcp(result);
        }
    }

    /// Keeps this direction on TCP, and returns false if it is too late for that.
    public boolean keepOnTcp(String reason) {
        synchronized (this) {
            pinned = state == State.ON_TCP;
        }
        return connection.stay(reason) || state == State.ON_TCP;
    }

    boolean hasMoved() {
        return state == State.MOVED;
    }

    long total() {
        return total;
    }

    /// Decides the total now, or when the write in progress ends.
    synchronized void move() {
        wanted = true;
        if (!writing && total == 0) {
            state = pinned ? State.ON_TCP : State.LAST_BYTE;
            total = pinned ? Long.MAX_VALUE : count + 1;
        }
    }

    private boolean beginOnTcp() throws IOException {
        if (state != State.ON_TCP) {
            return false;
        }
        Bridge bridge = connection.bridge;
        if (bridge != null) {
            bridge.requireUnbroken();
        }
        synchronized (this) {
            writing = state == State.ON_TCP;
            return writing;
        }
    }

    private void endOnTcp(long result) {
        boolean due;
        synchronized (this) {
            writing = false;
            count += Math.max(result, 0);
            due = wanted && total == 0;
            if (due) {
                move();
            }
        }
        if (due) {
            connection.update();
        } else if (result > 0) {
            connection.carried(result);
        }
    }

    /// Like the kernel, it reports a failure only if it took nothing.
    ///
    /// @param waits whether it waits for room until it has taken everything
    long writeMoved(ByteBuffer[] sources, int offset, int length, boolean waits) throws IOException {
        Bridge bridge = requireNonNull(connection.bridge);
        long wantedBytes = ByteBuffers.remaining(sources, offset, length);
        if (wantedBytes == 0) {
            return 0;
        }
        long done = 0;
        if (state == State.LAST_BYTE) {
            bridge.requireUnbroken();
            done = writeLastByte(sources, offset);
            if (done <= 0) {
                return done;
            }
            state = State.MOVED;
        }
        try {
            done += bridge.write(sources, offset, length);
            while (done < wantedBytes && waits) {
                bridge.await(Epoll.EPOLLOUT, 0);
                done += bridge.write(sources, offset, length);
            }
        } catch (IOException e) {
            if (done == 0) {
                throw e;
            }
        }
        return done == 0 ? Jdk.UNAVAILABLE : done;
    }

    private int writeLastByte(ByteBuffer[] sources, int offset) throws IOException {
        int index = offset;
        while (!sources[index].hasRemaining()) {
            index++;
        }
        ByteBuffer source = sources[index];
        int result = Jdk.write(connection.fd, source.slice(source.position(), 1));
        source.position(source.position() + Math.max(result, 0));
        return result;
    }
}
