package dev.verbena.core.socket;

import dev.verbena.ffi.NativeAccess;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;

/// A connection, with Nagle's delay off. No method blocks.
public interface TcpSocket extends Pollable {
    /// What the kernel knows of the data that we sent.
    enum Delivery {
        /// The peer's host has acknowledged everything, or this system cannot tell.
        SETTLED,
        IN_FLIGHT,
        /// The kernel keeps asking, and has heard nothing for the whole timeout.
        UNANSWERED
    }

    /// Makes a socket that has yet to connect, to an address of either family.
    static TcpSocket open() throws IOException {
        return NativeAccess.obstacle() == null ? LinuxSocket.open(Family.preferred()) : NioSocket.open();
    }

    void bind(InetSocketAddress address) throws IOException;

    /// Begins to connect. [#finishConnect] follows once the socket is writable.
    void connect(InetSocketAddress address) throws IOException;

    /// Returns whether the connection is made, or throws why it failed.
    boolean finishConnect() throws IOException;

    InetSocketAddress remoteAddress();

    /// Returns how many bytes came: 0 if none are ready, or -1 at the end of the stream.
    int read(MemorySegment target, long offset, int length) throws IOException;

    /// Returns how many bytes the kernel took.
    ///
    /// @param more another write follows at once, so the kernel need not send a packet yet
    int write(MemorySegment source, long offset, int length, boolean more) throws IOException;

    /// Writes a user's memory, which cannot be freed meanwhile.
    default int writeBorrowed(MemorySegment source, long offset, int length) throws IOException {
        return write(source, offset, length, false);
    }

    /// Writes several ranges of native memory in turn, and returns how many bytes the kernel took.
    default long write(MemorySegment[] parts) throws IOException {
        long total = 0;
        for (MemorySegment part : parts) {
            int count = writeBorrowed(part, 0, (int) part.byteSize());
            total += count;
            if (count < part.byteSize()) {
                break;
            }
        }
        return total;
    }

    void shutdownOutput() throws IOException;

    /// Makes closing drop what is unsent, and reset the connection.
    void resetOnClose() throws IOException;

    /// Sets whether the poller reports readability, as it does at first. A broken socket is reported anyway.
    void wantRead(boolean wanted);

    /// Sets whether the poller reports writability too.
    void wantWrite(boolean wanted);

    /// Has the kernel probe an idle connection, and fail it after the timeout's worth of silence.
    void keepAlive(Duration timeout) throws IOException;

    /// Covers what [#keepAlive] does not: the kernel sends no such probes while it has data to deliver.
    Delivery delivery(Duration timeout);
}
